"""One small, briefly trained system of every kind that needs no transformer."""

from dataclasses import replace

from lib.models.bagnets import BagNets
from lib.models.evidence_net import EvidenceNet
from lib.models.evidence_readers import WordReader
from lib.models.feature_extraction import FeatureExtraction, words_by_weight
from lib.models.fresh import Fresh, SaliencyScorer, TrainedScorer
from lib.models.hard_kuma import Bastings, Constraint
from lib.models.leave_one_out import LeaveOneOut, NarrowedLeaveOneOut
from lib.models.lei import Lei, Penalty
from lib.models.linear_svc import LinearSVC
from lib.models.networks import Tagger
from lib.models.pooled import PooledClassifier
from lib.models.rationale_search import RationaleSearch
from lib.models.simple_net import SimpleNet
from lib.models.training import Training
from lib.selection import Bin, Contiguous, TopK

SELECTING = ["Lei", "Lei-rcnn", "Bastings", "FRESH-gradient", "FRESH-trained"]
NAMES = ["FE", "LOO", "LOO-SVC", "BNAll", "BNRats", "RS", "Narrowed", "EvidenceNet", *SELECTING]


def train_all(train, tune, encoder):
    def trained(model):
        list(model.train_epochs(train, Training(2, 1e-2)))
        return model

    svc = LinearSVC.fit(train, "en", 0)
    common = {"classes": svc.classes}
    net = trained(SimpleNet.new(train, encoder, 0, "SimpleNet"))
    rs = trained(RationaleSearch.new(train, encoder, 0, "RS", 0.05))
    pooled = trained(PooledClassifier.new(train, encoder, 0, "pooled", "lstm", hidden=8))
    tagger = TrainedScorer(encoder, Tagger(dimension=24, outputs=1, cell=None, hidden=8))
    lei = {"hidden": 8, "penalty": Penalty(1, 0.1, 0.3), "selector": TopK(0.3)}
    limits = {"selection": Constraint(0.3), "transitions": Constraint(0.3)}
    words = list(words_by_weight(svc, 20).values())
    fresh = Fresh(
        name="FRESH-trained", scorer=tagger, selector=Contiguous(0.3), predictor=pooled, **common
    )
    systems = [
        FeatureExtraction(name="FE", model=svc, words=words, count=3, **common),
        LeaveOneOut.of(net),
        LeaveOneOut.of(svc, name="LOO-SVC"),
        trained(BagNets.new(train, encoder, 0, "BNAll", "all")),
        trained(BagNets.new(train, encoder, 0, "BNRats", "rationales")),
        rs,
        NarrowedLeaveOneOut(name="Narrowed", model=net, selector=Bin(0.3), filter=rs, **common),
        EvidenceNet.fit(
            train, tune, encoder, 0, other_readers=[WordReader.fit(train, svc.classes)]
        ),
        trained(Lei.new(train, encoder, 0, "Lei", samples=2, **lei)),
        trained(Lei.new(train, encoder, 0, "Lei-rcnn", "rcnn", recurrent_selection=True, **lei)),
        trained(
            Bastings.new(train, encoder, 0, "Bastings", hidden=8, selector=TopK(0.3), **limits)
        ),
        replace(
            fresh,
            name="FRESH-gradient",
            scorer=SaliencyScorer(pooled, "gradient"),
            selector=TopK(0.3),
        ),
        fresh,
    ]
    return {system.name: system for system in systems}
