"""Write and read a model's file, and refuse to run it by a definition that has been edited."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ..errors import InputError
from ..folders import PACKAGE, resource
from ..lessons.fingerprint import definitions_run, fingerprint, saved_fingerprint
from ..lessons.source import definitions_of, notebook_paths
from . import format1
from .objects import arguments_of, is_stored, learnt_weights, load_weights

FORMAT = 2
_LESSONS = ".lessons."


def save(model: Any, path: Path, lesson: str = "") -> None:
    """`lesson` is the notebook that is running, if the model may be of its own classes."""
    arrays: dict[int, np.ndarray] = {}  # by identity, so that a shared one is written once
    definitions: dict[str, str] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.setdefault(id(value), value)
            return {"$array": str(list(arrays).index(id(value)))}
        if isinstance(value, np.generic):
            return value.item()
        kind = type(value)
        if not is_stored(kind):
            raise InputError(f"A {kind.__name__} cannot be stored. Put @stored above its class.")
        module = kind.__module__.removeprefix(PACKAGE.name).replace("__main__", _LESSONS + lesson)
        if module.startswith(_LESSONS):
            address = f"{module.removeprefix(_LESSONS)}:{kind.__name__}"
            definitions[address] = definitions.get(address) or _checked_fingerprint(kind, address)
        state = learnt_weights(value) if isinstance(value, torch.nn.Module) else {}
        return {"$class": f"{module}:{kind.__name__}", "$state": state, **arguments_of(value)}

    described = json.loads(json.dumps(model, default=describe))
    description = json.dumps({"format": FORMAT, "definitions": definitions, "model": described})
    path.parent.mkdir(parents=True, exist_ok=True)
    tensors = {str(number): np.ascontiguousarray(a) for number, a in enumerate(arrays.values())}
    save_file(tensors, path, metadata={"rationales": description})


def load(path: Path) -> Any:
    try:
        with safe_open(path, framework="numpy") as file:
            array, text = cache(file.get_tensor), file.metadata()["rationales"]
            if json.loads(text)["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer release. Upgrade to open it.")
            description = json.loads(
                text, object_hook=lambda part: array(part["$array"]) if "$array" in part else part
            )
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Run the report again.") from error
    if description["format"] == 1:
        description = format1.migrated(description)
    for address, then in description["definitions"].items():
        _check_unedited(address, then, path.parent.name)
    with torch.random.fork_rng(devices=[]):  # a new network draws weights, only to lose them
        return _built(description["model"], path)


def _built(part: Any, path: Path) -> Any:
    if isinstance(part, list):
        return [_built(item, path) for item in part]
    if not isinstance(part, dict):
        return part
    members = {name: _built(value, path) for name, value in part.items()}
    if "$class" not in members:
        return members
    module, name = members.pop("$class").split(":")
    kind = getattr(import_module(f".{module.lstrip('.')}", PACKAGE.name), name)
    if not is_stored(kind):
        raise InputError(f"{path} names {name}, which is not a model.")
    state = members.pop("$state")
    value = kind(**members)
    if isinstance(value, torch.nn.Module):
        load_weights(value, state)
    return value


def _checked_fingerprint(kind: type, address: str) -> str:
    """What later notebooks will import must be what has just been trained."""
    used = fingerprint(kind)
    if used != saved_fingerprint(address):
        lesson, name = address.split(":")
        saved = definitions_of(lesson)
        if outside := set(definitions_run().closure(name)) - saved.statements.keys():
            raise InputError(saved.complaint(name, outside))
        raise InputError(f"{name} was redefined, or {saved.file} was saved, while it ran.")
    return used


def _check_unedited(address: str, then: str, model: str) -> None:
    """`released.json` lists the released versions of each definition, which all compute alike."""
    if (now := saved_fingerprint(address)) == then:
        return
    alike = json.loads(resource("storage/released.json").read_text(encoding="utf-8"))
    if {now, then} <= set(alike.get(address, ())):
        return
    lesson, name = address.split(":")
    if now is None:
        raise InputError(f"{model} needs {name} from a notebook named {lesson}, which lacks it.")
    raise InputError(
        f"{model} was trained before {name} was edited in {notebook_paths()[lesson].name}, so it "
        "would not give the results that it gave. Build the run again, or undo the edit."
    )
