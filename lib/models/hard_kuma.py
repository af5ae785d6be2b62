"""Bastings, Aziz and Titov (2019): gates that can be exactly 0 or 1 and still have a gradient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from ..selection import Above
from ..storage import Stored
from ..types import Document, Floats
from .generator_encoder import GeneratorEncoder
from .networks import for_each_unit

LOW, HIGH = -0.1, 1.1
_TINY = 1e-6


@dataclass(frozen=True)
class HardKuma:
    """A Kumaraswamy variable, stretched to (LOW, HIGH) and clipped to [0, 1]."""

    a: Tensor
    b: Tensor

    def sample(self) -> Tensor:
        uniform = torch.rand_like(self.a).clamp(_TINY, 1 - _TINY)
        inner = (-torch.expm1(torch.log1p(-uniform) / self.b)).clamp(_TINY, 1 - _TINY)
        return _stretch(inner ** (1 / self.a))

    def p_zero(self) -> Tensor:
        return 1 - self._above(0)

    def p_one(self) -> Tensor:
        return self._above(1)

    def likeliest(self) -> Tensor:
        """The gate at test time: 0, 1 or, if "between" is likelier than either, the mean."""
        zero, one, exponent = self.p_zero(), self.p_one(), 1 + 1 / self.a
        log_beta = exponent.lgamma() + self.b.lgamma() - (exponent + self.b).lgamma()
        between = _stretch(self.b * log_beta.exp())
        return torch.where(1 - zero - one > torch.maximum(zero, one), between, (one > zero).float())

    def _above(self, value: float) -> Tensor:
        power = self.a * math.log((value - LOW) / (HIGH - LOW))
        return (-torch.expm1(power)).clamp(min=1e-12) ** self.b


def _stretch(values: Tensor) -> Tensor:
    return (LOW + (HIGH - LOW) * values).clamp(0, 1)


def expected_rates(gates: HardKuma, real: Tensor) -> tuple[Tensor, Tensor]:
    """The expected share of non-zero gates, and of transitions between zero and non-zero."""
    zero, length = gates.p_zero(), real.sum(dim=1)
    changes = zero[:, :-1] * (1 - zero[:, 1:]) + (1 - zero[:, :-1]) * zero[:, 1:]
    selected = ((1 - zero) * real).sum(dim=1) / length
    return selected.mean(), ((changes * real[:, 1:]).sum(dim=1) / length).mean()


@dataclass
class Constraint(Stored):
    """A target for a rate, with a Lagrange multiplier that grows while the rate is over it."""

    target: float
    step: float = 0.01
    decay: float = 0.99
    multiplier: float = 1e-4
    excess: float = field(default=0.0, repr=False)  # a moving average

    def __call__(self, rate: Tensor) -> Tensor:
        self.excess = self.decay * self.excess + (1 - self.decay) * (rate.item() - self.target)
        self.multiplier = min(max(self.multiplier * math.exp(self.step * self.excess), 1e-12), 5)
        return self.multiplier * (rate - self.target)


@dataclass(kw_only=True, eq=False)
class Bastings(GeneratorEncoder):
    selection: Constraint
    transitions: Constraint

    def gates(self, vectors: Tensor, real: Tensor) -> HardKuma:
        shapes = functional.softplus(self.network.generator(vectors, real)).clamp(1e-6, 100)
        return HardKuma(*shapes.unbind(dim=-1))

    def unit_scores(self, vectors: Tensor, real: Tensor) -> Tensor:
        return 1 - self.gates(vectors, real).p_zero()

    def scores(self, documents: Sequence[Document]) -> list[Floats]:
        """The chance of a non-zero gate or, with the generator's own decoding, the gate itself."""
        if not isinstance(self.selector, Above):
            return super().scores(documents)
        return for_each_unit(lambda *batch: self.gates(*batch).likeliest(), self.encoder, documents)

    def loss(self, vectors: Tensor, real: Tensor, targets: Tensor) -> Tensor:
        gates = self.gates(vectors, real)
        selected, transitions = expected_rates(gates, real)
        task = self.network.reader.loss(vectors, gates.sample() * real, targets).mean()
        return task + self.selection(selected) + self.transitions(transitions)
