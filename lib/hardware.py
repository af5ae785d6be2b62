"""Choose the device and precision, and make linear layers fast on a CPU."""

from functools import cache

import torch
from torch import Tensor, nn


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def fast_dtype(kind: str | None = None) -> torch.dtype:
    """bfloat16 where the hardware computes in it; emulating it would be slower than float32."""
    if (kind or device().type) == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision(kind: str) -> torch.autocast:
    """Matrix products in the fast precision of "cpu" or "cuda", with weights kept in float32."""
    return torch.autocast(kind, torch.bfloat16, enabled=fast_dtype(kind) == torch.bfloat16)


class PackedLinear(nn.Module):
    """A frozen linear layer whose weights are laid out once for oneDNN's kernels."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight.new_empty(0)  # some architectures read its dtype
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def for_inference(network: nn.Module, dtype: torch.dtype) -> None:
    """Freeze a network in place, in its fastest form. It cannot be trained or saved after."""
    network.eval().requires_grad_(False).to(device(), dtype)
    if device().type == "cpu" and torch.cpu.get_capabilities().get("avx2"):
        for name, layer in list(network.named_modules()):
            if type(layer) is nn.Linear:
                network.set_submodule(name, PackedLinear(layer))
