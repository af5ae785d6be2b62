"""`python -m bench.grid [tune]`: EvidenceNet from labels alone, against the better baseline.

Its design was chosen with `tune`. Without that, it is scored on other cuts and other documents.
"""

import sys

from lib.embedding.encoder import Encoder
from lib.lessons.baselines import train_baseline
from lib.lessons.evidence_net import Aims, train_evidence_net
from lib.metrics.tables import classification_metrics, means
from lib.run.study import ENGLISH_ENCODER

from .corpora import cuts

scored_on = "tune" if sys.argv[1:] == ["tune"] else "test"
print(
    "| corpus | documents | classes | wrong labels | scored on | baseline | EvidenceNet | lead "
    "| calibration error |"
)
print("|---" * 9 + "|")
for cut in cuts():
    train, tune, scored = cut.documents(scored_on)
    encoder = Encoder.named(ENGLISH_ENCODER).standardised(train)
    models = [train_baseline(train, tune, kind) for kind in ("words", "characters")]
    models.append(train_evidence_net(train, tune, encoder, 0, "EvidenceNet", Aims()))
    result = means(classification_metrics(models, scored), "scored")
    ours, baseline = result.loc["EvidenceNet"], result.accuracy.drop("EvidenceNet").max()
    cells = [cut.source, f"{cut.size:,}", "20:1" if cut.skewed else "even", f"{cut.wrong:.0%}"]
    cells += [f"{len(scored):,}", f"{baseline:.3f}", f"{ours.accuracy:.3f}"]
    cells += [f"{ours.accuracy - baseline:+.3f}", f"{ours.calibration_error:.3f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
