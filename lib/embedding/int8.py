"""A linear layer in 8-bit integers, which a processor with VNNI multiplies four times as fast."""

import torch
from torch import Tensor

_EXACT_CHANNELS = 30


class Int8Linear:
    """A frozen linear layer with a scale for each token and one for each output.

    A few channels of a transformer are far larger than the rest, which plain rounding then loses.
    So the largest in `examples` stay in float32 (LLM.int8, Dettmers et al. 2022), and the others
    share their size with their weights (SmoothQuant, Xiao et al. 2023). Nothing is clipped.
    """

    def __init__(self, weight: Tensor, bias: Tensor, examples: Tensor) -> None:
        sizes, weight_sizes = examples.abs().amax(dim=0), weight.abs().amax(dim=0)
        sizes = sizes.clamp(min=sizes.median() + 1e-9)  # it may be quiet in the examples only
        self.exact = (sizes * weight_sizes).topk(min(_EXACT_CHANNELS, len(sizes) // 2)).indices
        self.smoothing = (weight_sizes / sizes).sqrt().index_fill(0, self.exact, 0)
        smoothed = weight * torch.where(self.smoothing > 0, 1 / self.smoothing, 0)
        self.scales = smoothed.abs().amax(dim=1).clamp(min=1e-12) / 127
        rounded = smoothed.div_(self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        # One small float32 product adds the exact channels, each token's offset and the bias.
        self.rest = torch.vstack([weight[:, self.exact].T, rounded.sum(dim=1) * self.scales, bias])

    def __call__(self, inputs: Tensor) -> Tensor:
        """Overwrites the inputs: moving them through memory costs as much as the product."""
        exact = inputs.index_select(1, self.exact)
        smoothed = inputs.mul_(self.smoothing)
        lowest = smoothed.amin(dim=1, keepdim=True)
        step = (smoothed.amax(dim=1, keepdim=True) - lowest).clamp_(min=1e-12) / 255
        levels = smoothed.sub_(lowest - step / 2).mul_(1 / step).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0,
            torch.float32, "none", [], "",
        )  # fmt: skip
        rest = torch.hstack([exact, lowest, torch.ones_like(lowest)])
        return outputs.mul_(step).addmm_(rest, self.rest)
