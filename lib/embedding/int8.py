"""A linear layer in 8-bit integers, which a processor multiplies two to four times as fast."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numba
import numpy as np
import torch
from torch import Tensor

from .hardware import has_vnni

_EXACT_CHANNELS = 30


@dataclass(frozen=True)
class Int8Linear:
    """A frozen linear layer with a scale for each token and one for each output.

    A few channels of a transformer are far larger than the rest, which plain rounding then loses.
    So the largest in `examples` stay in float32 (LLM.int8, Dettmers et al. 2022), and the others
    share their size with their weights (SmoothQuant, Xiao et al. 2023). Nothing is clipped.
    """

    exact: Tensor  # the channels that stay in float32
    smoothing: Tensor
    scales: Tensor
    rounded: Tensor
    rest: Tensor  # in float32: the exact channels, each token's offset, and the bias

    @classmethod
    def rounding(cls, weight: Tensor, bias: Tensor, examples: Tensor) -> Self:
        sizes, weight_sizes = examples.abs().amax(dim=0), weight.abs().amax(dim=0)
        sizes = sizes.clamp(min=sizes.median() + 1e-9)  # it may be quiet in the examples only
        exact = (sizes * weight_sizes).topk(min(_EXACT_CHANNELS, len(sizes) // 2)).indices
        smoothing = (weight_sizes / sizes).sqrt().index_fill(0, exact, 0)
        smoothed = weight * torch.where(smoothing > 0, 1 / smoothing, 0)
        largest = smoothed.abs().amax(dim=1)
        if not has_vnni():  # neighbouring products are then added in 16 bits, and must fit
            pairs = smoothed[:, 0:-1:2] + smoothed[:, 1::2]
            largest = torch.maximum(largest, pairs.abs().amax(dim=1))
        scales = largest.clamp(min=1e-12) / 127
        rounded = smoothed.div_(scales[:, None]).round_()
        rest = torch.vstack([weight[:, exact].T, rounded.sum(dim=1) * scales, bias])
        return cls(exact, smoothing, scales, rounded.to(torch.int8), rest)

    def __call__(self, inputs: Tensor) -> Tensor:
        levels, steps, rest = _rounded(inputs.numpy(), self.smoothing.numpy(), self.exact.numpy())
        outputs = self.product(torch.from_numpy(levels), steps)
        return outputs.addmm_(torch.from_numpy(rest), self.rest)

    def product(self, levels: Tensor, steps: np.ndarray) -> Tensor:
        if has_vnni():
            sums = torch._int_mm(levels, self.rounded.T)
            return torch.from_numpy(_rescaled(sums.numpy(), steps, self.scales.numpy()))
        offsets = torch.zeros(len(self.scales), dtype=torch.long)
        outputs = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, 0),  # the inputs, their scale and their offset
            *(self._packed, self.scales, offsets),
            *(None, 1.0, 0, torch.float32, "none", [], ""),  # no bias, and plain floats
        )
        return outputs.mul_(torch.from_numpy(steps)[:, None])

    @cached_property
    def _packed(self) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(self.rounded, [1024, self.rounded.shape[1]])


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """As torch operations, each step of these functions would be another pass through memory."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles anew
        compiled.enable_caching()
    return compiled


@_compiled
def _rounded(
    inputs: np.ndarray, smoothing: np.ndarray, exact: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each token: levels from 0 to 255, what a level is worth, and the float32 rest."""
    tokens, channels = inputs.shape
    levels, steps = np.empty((tokens, channels), np.uint8), np.empty(tokens, np.float32)
    rest = np.ones((tokens, len(exact) + 2), np.float32)
    for token in range(tokens):
        # Integers compare many times quicker. Read as integers, the highest float is the largest
        # signed one, and the most negative float the largest unsigned one.
        row, signed, unsigned = inputs[token], np.int32(0), np.uint32(2**31)  # both are zero
        for channel in range(channels):
            smoothed = np.float32(row[channel] * smoothing[channel])
            signed = max(signed, smoothed.view(np.int32))
            unsigned = max(unsigned, smoothed.view(np.uint32))
        highest, lowest = np.int32(signed).view(np.float32), np.uint32(unsigned).view(np.float32)
        steps[token] = step = max(highest - lowest, np.float32(1e-12)) / np.float32(255)
        start, per_step = lowest - step / np.float32(2), np.float32(1) / step
        for channel in range(channels):
            smoothed = row[channel] * smoothing[channel]
            levels[token, channel] = np.int32((smoothed - start) * per_step)
        for place, channel in enumerate(exact):
            rest[token, place] = row[channel]
        rest[token, -2] = lowest
    return levels, steps, rest


@_compiled
def _rescaled(sums: np.ndarray, steps: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The whole-number sums as floats, in their own memory."""
    outputs = sums.view(np.float32)
    for token in range(len(sums)):
        row, step = outputs[token], steps[token]
        for output in range(len(row)):
            whole = np.float32(row[output]).view(np.int32)
            row[output] = np.float32(whole) * scales[output] * step
    return outputs
