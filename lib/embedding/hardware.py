"""Choose the device and precision, and make linear layers fast on a CPU."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn


@cache
def device() -> torch.device:
    """A GPU, if there is one that this torch can compute on."""
    if torch.cuda.is_available():
        try:
            ones = torch.ones(2, 2, device="cuda")
            (ones @ ones).sum().item()
            return torch.device("cuda")
        except (RuntimeError, AssertionError) as error:
            reason = str(error).partition("\n")[0]
            logging.getLogger(__name__).warning("The GPU is not used: %s", reason)
    return torch.device("cpu")


@cache
def fast_dtype() -> torch.dtype:
    """bfloat16 where the hardware computes in it; emulating it would be slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


@cache
def prefers_int8() -> bool:
    """From AVX2 on, int8 products beat floats, unless bfloat16 has matrix units."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx2")) and not features.get("amx_bf16")


@cache
def has_vnni() -> bool:
    """Whether int8 products are added up in 32 bits from the start."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def mixed_precision() -> torch.autocast:
    """Matrix products in the fast precision, with weights kept in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=fast_dtype() == torch.bfloat16)


def across_cores(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """`map`, with one of torch's threads for each item, so that no core waits for another."""
    cores = torch.get_num_threads()
    if len(items) < 3 * cores:  # too few to keep every core busy
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


class FrozenLinear(nn.Module):
    """A linear layer on the CPU, its weights laid out once for oneDNN where that helps."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packs = bool(torch.cpu.get_capabilities().get("avx2"))
        self.matrix = (
            torch.ops.mkldnn._reorder_linear_weight(weight, 1024) if self.packs else weight
        )
        self.weight, self.bias = weight.new_empty(0), bias  # some architectures read its dtype

    def forward(self, inputs: Tensor) -> Tensor:
        if self.packs:
            return torch.ops.mkldnn._linear_pointwise(
                inputs, self.matrix, self.bias, "none", [], ""
            )
        return nn.functional.linear(inputs, self.matrix, self.bias)


def for_inference(network: nn.Module, dtype: torch.dtype) -> None:
    """Freeze a network in place, in its fastest form. It cannot be trained or saved after."""
    network.eval().requires_grad_(False).to(device(), dtype)
    for name, layer in list(network.named_modules()):
        if type(layer) is nn.Linear and layer.weight.is_cpu:
            network.set_submodule(name, FrozenLinear(layer.weight.detach(), layer.bias))
