"""An object is stored as the arguments that build it and, if it is a network, its weights."""

from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import signature
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

Class = TypeVar("Class", bound=type)


def stored(kind: Class) -> Class:
    """Lets a run store a dataclass or a torch module, and its subclasses.

    Its arguments may be JSON values, arrays and other stored objects.
    """
    kind._stored = True  # type: ignore[attr-defined]
    if not is_dataclass(kind):
        build = kind.__init__  # type: ignore[misc]

        @wraps(build)
        def remembering(self: Any, *positional: Any, **named: Any) -> None:
            build(self, *positional, **named)
            given = signature(build).bind(self, *positional, **named).arguments
            vars(self)["_arguments"] = dict(list(given.items())[1:])

        kind.__init__ = remembering  # type: ignore[misc]
    return kind


def is_stored(kind: Any) -> bool:
    return isinstance(kind, type) and hasattr(kind, "_stored")


def arguments_of(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._arguments


def learnt_weights(network: nn.Module) -> dict[str, np.ndarray]:
    """A copy of the network's state, less what belongs to frozen, pretrained layers."""
    frozen = {name for name, weights in network.named_parameters() if not weights.requires_grad}
    state = network.state_dict().items()
    return {name: weights.cpu().numpy().copy() for name, weights in state if name not in frozen}


def load_weights(network: nn.Module, weights: dict[str, np.ndarray]) -> None:
    if weights.keys() != learnt_weights(network).keys():
        raise ValueError(f"The stored weights do not fit {type(network).__name__}.")
    network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, strict=False)
    network.eval()
