"""A linear layer's three products in 8-bit integers while it trains. Its weights stay float32."""

from typing import Any

import torch
from torch import Tensor

_EXACT_ROWS = 16


def _rounded(matrix: Tensor) -> tuple[Tensor, float]:
    """Whole numbers from -127 to 127, and what one of them is worth."""
    lowest, highest = map(float, matrix.aminmax())
    step = max(-lowest, highest, 1e-20) / 127
    return (matrix * (1 / step)).round_().to(torch.int8), step


def _product(left: Tensor, right: Tensor, step: float) -> Tensor:
    sums = torch._int_mm(left, right)
    return sums.view(torch.float32).copy_(sums).mul_(step)  # in place, which stays in the cache


class Linear(torch.autograd.Function):
    """`Linear.apply(inputs, weight, bias)` stands for `torch.nn.functional.linear`."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        (x, x_step), (w, w_step) = context.rounded = _rounded(inputs), _rounded(weight)
        return _product(x, w.T, x_step * w_step).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        (x, x_step), (w, w_step) = context.rounded
        # A row that stands for all the padding would round the others to zero, so it stays exact.
        largest = gradient.norm(dim=1).topk(min(_EXACT_ROWS, len(gradient))).indices
        exact = gradient[largest]
        g, g_step = _rounded(gradient.index_fill(0, largest, 0))
        for_weight = _product(g.T, x, g_step * x_step).addmm_(exact.T, inputs[largest])
        for_inputs = None
        if context.needs_input_grad[0]:
            for_inputs = _product(g, w, g_step * w_step).index_copy_(0, largest, exact @ weight)
        return for_inputs, for_weight, gradient.sum(dim=0)
