"""Save and load models as safetensors: arrays as tensors, everything else as JSON. No pickle."""

import json
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from .errors import InputError

FORMAT = 1


class Stored:
    """A dataclass whose fields are JSON values, arrays, other `Stored` objects, or lists of them.

    Files name the class and its fields, so renaming either needs a new FORMAT and a migration.
    """

    def state(self) -> dict[str, np.ndarray]:
        """What was learnt and is not in a field."""
        return {}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Take back what `state` gave."""


def save(model: Stored, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, Stored):
            raise TypeError(f"Cannot store a {type(value).__name__}.")
        module = type(value).__module__.removeprefix(__package__)
        members = {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]
        return {"$class": f"{module}:{type(value).__name__}", "$state": value.state(), **members}

    description = json.dumps({"format": FORMAT, "model": model}, default=describe)
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(arrays, path, metadata={"rationales": description})


def load(path: Path) -> Any:
    def rebuild(members: dict[str, Any]) -> Any:
        if "$array" in members:
            return file.get_tensor(members["$array"])
        if "$class" not in members:
            return members
        module, name = members.pop("$class").split(":")
        kind = getattr(import_module(f".{module.lstrip('.')}", __package__), name)
        if not (isinstance(kind, type) and issubclass(kind, Stored)):
            raise InputError(f"{path} names {name}, which is not a model.")
        state = members.pop("$state")
        model = kind(**members)
        model.restore(state)
        return model

    try:
        with safe_open(path, framework="numpy") as file:
            description = file.metadata()["rationales"]
            if json.loads(description)["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer release. Upgrade to open it.")
            return json.loads(description, object_hook=rebuild)["model"]
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Run the report again.") from error
