"""One small, briefly trained system of every kind that needs no transformer."""

from dataclasses import replace
from functools import partial

from lib.fitting import fit
from lib.lessons.bagnets import train_bagnets
from lib.lessons.classifiers import train_simple_net, train_svc
from lib.lessons.evidence_net import Aims, label_readers, train_evidence_net, word_reader
from lib.lessons.feature_extraction import FeatureExtraction, words_by_weight
from lib.lessons.fresh import SaliencyScorer, train_fresh, train_pooled, train_scorer
from lib.lessons.generator_encoder import (
    Bastings,
    Lei,
    Memory,
    Penalty,
    RecurrentLei,
    lei_loss,
    new_pair,
    train_pair,
)
from lib.lessons.leave_one_out import LeaveOneOut
from lib.lessons.rationale_search import train_rationale_search
from lib.lessons.variations import NarrowedLeaveOneOut
from lib.selection import Bin, Contiguous, TopK
from lib.training import Training

SELECTING = ["Lei", "Lei-rcnn", "Bastings", "FRESH-attention", "FRESH-gradient", "FRESH-trained"]
NAMES = ["FE", "LOO", "LOO-SVC", "BNAll", "BNRats", "RS", "Narrowed", "EvidenceNet", *SELECTING]


def train_all(train, tune, encoder, epochs=2, ratio=0.3):
    training = Training(epochs, 1e-2, batch_size=16)
    given = train, tune, encoder, training, 0
    svc, net = train_svc(train, "en", 0), train_simple_net(*given)
    rs = train_rationale_search(*given, search_rate=0.05)
    support = train_pooled(*given, "support", 8, None)
    targets = [TopK(ratio)(scores) for scores in support.saliency(train, "attention")]
    scorers = {kind: SaliencyScorer(support, kind) for kind in ("attention", "gradient")}
    scorers["trained"] = train_scorer(train, targets, encoder, training, 0, ratio, 8, None)
    recurrent = new_pair(RecurrentLei, train, encoder, 0, 8, TopK(ratio), "rcnn", memory=Memory(2))
    fit(recurrent, partial(lei_loss, penalty=Penalty(1, 0, ratio), samples=4), train, training)
    readers = [*label_readers(train, tune, encoder), word_reader(train, tune)]
    common = {"classes": svc.classes}
    systems = [
        FeatureExtraction(name="FE", model=svc, words=words_by_weight(svc, 3), count=1, **common),
        LeaveOneOut.of(net, log_odds=False),
        LeaveOneOut.of(svc, name="LOO-SVC", log_odds=False),
        train_bagnets(*given, "BNAll", "all", 2, 0.2),
        train_bagnets(*given, "BNRats", "rationales", 2, 0.2),
        rs,
        NarrowedLeaveOneOut(name="Narrowed", model=net, selector=Bin(0.3), filter=rs, **common),
        train_evidence_net(train, tune, encoder, 0, "EvidenceNet", Aims(), readers),
        *(
            train_pair(kind, train, tune, encoder, 0, training, ratio, 8, 1.0, 0.0, 4)
            for kind in (Lei, Bastings)
        ),
        replace(recurrent, name="Lei-rcnn"),
        *(
            train_fresh(*given, f"FRESH-{kind}", scorer, selector(ratio), 8, None)
            for (kind, scorer), selector in zip(
                scorers.items(), [TopK, TopK, Contiguous], strict=True
            )
        ),
    ]
    return {system.name: system for system in systems}
