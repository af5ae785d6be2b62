"""The explanations that a survey is made from, taken from a run's stored systems."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..run.finished import Run
from ..selection import spread
from .design import Materials

SYSTEMS = ("FE-fixed", "LOO", "BNRats", "RS", "EvidenceNet")
# As published, RationaleSearch's selector was never deteriorated, so both sides looked alike.
_TWINS = {"RS": "RS-deteriorated-selector"}
_MOST = 2000  # documents of a split


def gather(run: Run, systems: Sequence[str] = (), deteriorated: Sequence[Any] = ()) -> Materials:
    """`deteriorated` is for models that the run has not stored yet. First seeds are used."""
    if run.setting("unit") != "sentence":
        raise InputError("The survey shows sentences, and this run's units are words.")
    if run.has_trait("queries"):
        raise InputError("The survey shows no queries, and this run's documents have them.")
    names = systems or [name for name in SYSTEMS if name in run.names()]
    if not names:
        raise InputError(f"{run.folder} has no systems yet. Let `rationales report` finish first.")
    models = {name: run.model(name) for name in names}
    for name in names:
        if not hasattr(models[name], "explain"):
            raise InputError(f"{name} classifies but does not explain.")
    twins = {model.name: model for model in reversed(deteriorated)}
    twins = twins or {name: run.model(name) for name in run.names("deteriorated")}
    twin_names = {name: _TWINS.get(name, f"{name}-deteriorated") for name in names}
    pairs = {name: (models[name], twins[t]) for name, t in twin_names.items() if t in twins}
    if "EvidenceNet" in pairs and run.has(weak := "EvidenceNet-weak"):  # the twin is this one's
        pairs[weak] = run.model(weak), pairs.pop("EvidenceNet")[1]
    test = spread(run.documents("test"), _MOST)
    study = spread(run.documents("study"), _MOST) or test
    return Materials(
        classes=run.classes,
        test={name: model.explain(test) for name, model in models.items()},
        working={name: working.explain(study) for name, (working, _) in pairs.items()},
        deteriorated={name: twin.explain(study) for name, (_, twin) in pairs.items()},
    )
