"""Models of format 1, whose classes stood in `lib.models`, as the notebooks define them now."""

import re
from pathlib import Path
from typing import Any

import numpy as np

Part = dict[str, Any]

_LESSONS = {
    "classifiers": "LinearSVC SimpleNet SlotWeights",
    "feature_extraction": "FeatureExtraction",
    "leave_one_out": "LeaveOneOut",
    "bagnets": "BagNets SentenceTower",
    "rationale_search": "RationaleSearch Finder",
    "generator_encoder": "Lei RecurrentLei Bastings Tagger Reader Memory",
    "fresh": "Fresh SaliencyScorer TrainedScorer PooledClassifier TransformerClassifier ClsNetwork",
    "evidence_net": "FrozenReader Head TunedReader",
    "variations": "NarrowedLeaveOneOut",
}
LESSON_OF = {name: lesson for lesson, names in _LESSONS.items() for name in names.split()}


def migrated(description: Part) -> Part:
    definitions: dict[str, str] = {}

    def placed(part: Any) -> Any:
        if isinstance(part, list):
            return [placed(item) for item in part]
        if not (isinstance(part, dict) and "$class" in part):
            return part
        part = _reshaped(part)
        module, name = part["$class"].split(":")
        if name in ("EvidenceNet", "WordReader"):
            part["$class"] = f".storage.evidence_net_1:{name}"
        elif module.startswith(".models"):  # a user's own method is sought under its file's name
            address = f"{LESSON_OF.get(name, module.rpartition('.')[2])}:{name}"
            part["$class"] = f".lessons.{address}"
            if name in LESSON_OF:
                definitions[address] = "format 1"
        return {key: placed(value) for key, value in part.items()}

    return {"model": placed(description["model"]), "definitions": definitions}


def _reshaped(old: Part) -> Part:
    """One object with today's arguments and weights. What only training needed is left out."""
    name, state = old["$class"].split(":")[1], old["$state"]
    match name:
        case "Encoder":
            is_e5 = re.search(r"\be5\b", Path(old["name"]).name)
            return {"prompt": "query: " if is_e5 else ""} | old
        case "SlotWeights":
            return _new(name, state, slots=old["slots"], **_sizes(old))
        case "SentenceTower":
            last = f"layers.{2 * old['depth']}"
            state = {k.replace("hidden", "layers").replace("output", last): state[k] for k in state}
            return _new(name, state, depth=old["depth"], **_sizes(old))
        case "Head":
            return _new(name, state, hidden=old["hidden"], **_sizes(old))
        case "Tagger" | "Reader":
            state = {re.sub("^(?=project|recurrent)", "context.", k): state[k] for k in state}
            return _new(name, state, cell=old["cell"], hidden=old["hidden"], **_sizes(old))
        case "RationaleSearch":
            return _rationale_search(old)
        case "Lei" | "Bastings":
            return _generator_and_predictor(old, name)
        case "TunedReader":
            return _tuned_reader(old)
        case "Transformer":
            state = {re.sub(r"^(?=body\.)", "transformer.", k): state[k] for k in state}
            return _new("ClsNetwork", state, **_only(old, "base", "frozen_layers", "outputs"))
    return dict(old)


def _rationale_search(old: Part) -> Part:
    both, state = old["network"], old["network"]["$state"]
    classifier = {"$class": ".models:SlotWeights", "$state": _only(state, "weights", "bias")}
    finder = _new("Finder", _only(state, "search.weight", "search.bias"), width=both["dimension"])
    kept = _only(old, "name", "classes", "seed", "encoder", "threshold", "search_rate")
    return _new("RationaleSearch", {}, network=both | classifier, finder=finder, **kept)


def _generator_and_predictor(old: Part, name: str) -> Part:
    pair, state = old["network"], old["network"]["$state"]

    def half(kind: str, prefix: str) -> Part:
        weights = {k.removeprefix(prefix): state[k] for k in state if k.startswith(prefix)}
        return pair | {"$class": f".models:{kind}", "$state": weights}

    parts = _only(old, "name", "classes", "seed", "selector", "encoder")
    parts["generator"] = half("Tagger", "generator.") | {"outputs": 2}
    parts["predictor"] = half("Reader", "reader.")
    if pair["recurrent_selection"]:
        weights = {k: state[k] for k in state if k.startswith(("memory.", "recall."))}
        name, parts["memory"] = "RecurrentLei", _new("Memory", weights, inputs=2)
    return _new(name, {}, **parts)


def _tuned_reader(old: Part) -> Part:
    state = old["network"]["$state"]
    tuned = {k.removeprefix("body."): state[k] for k in state if k.startswith("body.")}
    bias = state["head.bias"].copy()
    bias[-1] += np.log(old["oversampling"])
    encoder = old["network"]["base"] | {"prompt": "", "tuned": tuned}
    return _new("TunedReader", {}, encoder=encoder, weights=state["head.weight"], bias=bias)


def _new(kind: str, state: Part, /, **arguments: Any) -> Part:
    return {"$class": f".models:{kind}", "$state": state, **arguments}


def _sizes(old: Part) -> Part:
    return {"width": old["dimension"], "outputs": old["outputs"]}


def _only(part: Part, *keys: str) -> Part:
    return {key: part[key] for key in keys}
