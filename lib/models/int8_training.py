"""A linear layer's three products in 8-bit integers while it trains. Its weights stay float32."""

from typing import Any

import torch
from torch import Tensor

_EXACT_ROWS = 16


def product(left: Tensor, right: Tensor) -> Tensor:
    """About `left @ right`: each row on the left and each column on the right has its own scale."""
    (left, rows), (right, columns) = _rounded(left, 1), _rounded(right, 0)
    return torch._int_mm(left, right).float().mul_(rows).mul_(columns)


def _rounded(matrix: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    sizes = matrix.abs()
    scales = sizes.amax(dim, keepdim=True).clamp_(min=1e-20) / 127
    return torch.mul(matrix, 1 / scales, out=sizes).round_().to(torch.int8), scales


class Linear(torch.autograd.Function):
    """`Linear.apply(inputs, weight, bias)` stands for `torch.nn.functional.linear`."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        return product(inputs, weight.T).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        # A row that stands for all the padding would set the scale and round the others to zero.
        largest = gradient.norm(dim=1).topk(min(_EXACT_ROWS, len(gradient))).indices
        for_weight = product(gradient.index_fill(0, largest, 0).T, inputs)
        for_weight.addmm_(gradient[largest].T, inputs[largest])
        for_inputs = product(gradient, weight) if context.needs_input_grad[0] else None
        return for_inputs, for_weight, gradient.sum(dim=0)
