"""Faster products with a frozen model's weights, on x86 processors.

oneDNN beats torch's default, above all for few rows. FBGEMM is faster again with a copy of the
weights in half precision, which it lays out once and which takes half as long to read. Most models
are published in 16 bits, so the copy has the same values, and the sums stay in float32.

A processor without bfloat16 instructions uses such copies of bfloat16 weights too. Where it has
none, it widens the weight a block at a time. Those instructions also sum in float32.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import Lock
from typing import Any

import psutil
import torch
from torch import Tensor, nn

_LEAST_HALF = 2**-24  # only values below half precision's normal range may move, by less than this
_SPARE_BYTES = 2**31
_ROWS_A_BLOCK = 512  # of a weight, so that its widened copy stays in the processor's cache
_ROWS_WORTH_WIDENING = 8  # of the input

_from_halves = ContextVar("from_halves", default=False)
_making = Lock()


def speed_up(model: nn.Module) -> None:
    if torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability():
        faster = {"torch.FloatTensor": _Linear, "torch.BFloat16Tensor": _WidenedLinear}
        capabilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # torch 2.9 has none
        if capabilities.get("avx512_bf16"):
            del faster["torch.BFloat16Tensor"]
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = faster.get(module.weight.type(), nn.Linear)


@lru_cache(maxsize=2)  # a worker has a model and its twin
def make_halves(model: nn.Module) -> None:
    """On every core. It takes seconds, which a command that only reads never has to spend."""
    with _making, ThreadPoolExecutor(torch.get_num_threads()) as threads:
        list(threads.map(_Linear._halves, (m for m in model.modules() if isinstance(m, _Linear))))


@contextmanager
def from_halves(model: nn.Module) -> Iterator[None]:
    """Read each weight from its half-precision copy, where one is faithful and there is room."""
    make_halves(model)
    token = _from_halves.set(True)
    try:
        yield
    finally:
        _from_halves.reset(token)


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if input.requires_grad:
            return FrozenProduct.apply(input, self, self._multiply)
        if _from_halves.get() and (halves := self._halves()) is not None:
            return torch.ops.quantized.linear_dynamic_fp16(input.float(), halves).to(input.dtype)
        return self._multiply(input)

    def _multiply(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")

    def _halves(self) -> object:
        kept = vars(self.weight)  # on the weight, which a model shares with its twin
        if "halves" not in kept:
            fits = psutil.virtual_memory().available > _SPARE_BYTES + self.weight.nbytes
            kept["halves"] = _packed(self.weight, self.bias) if fits and _has_fbgemm() else None
        return kept["halves"]


class _WidenedLinear(_Linear):
    def _multiply(self, rows: Tensor) -> Tensor:
        if rows.numel() < _ROWS_WORTH_WIDENING * self.in_features:
            return nn.functional.linear(rows, self.weight, self.bias)
        output = _widened_product(rows, self.weight)
        return (output if self.bias is None else output + self.bias).to(rows.dtype)


class FrozenProduct(torch.autograd.Function):
    """`multiply` stands in for the linear map. The input gets that map's gradient, and it none."""

    @staticmethod
    def forward(
        ctx: Any, input: Tensor, linear: nn.Linear, multiply: Callable[[Tensor], Tensor]
    ) -> Tensor:
        ctx.linear = linear
        return multiply(input.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient @ ctx.linear.weight.to(gradient), None, None


def _has_fbgemm() -> bool:
    """Builds for Windows and ARM lack the library behind the half-precision product."""
    quantized = torch.backends.quantized
    return "fbgemm" in quantized.supported_engines and quantized.engine in ("x86", "fbgemm")


def _packed(weight: Tensor, bias: Tensor | None) -> object:
    """None if half precision would change the weight."""
    wide, bias = weight.float(), None if bias is None else bias.float()
    is_faithful = (wide.half() - wide).abs_().max() < _LEAST_HALF
    return torch.ops.quantized.linear_prepack_fp16(wide, bias) if is_faithful else None


def _widened_product(input: Tensor, weight: Tensor) -> Tensor:
    wide, blocks = input.float(), weight.split(_ROWS_A_BLOCK)
    output = wide.new_empty(*wide.shape[:-1], len(weight))
    for block, own in zip(blocks, output.split(_ROWS_A_BLOCK, dim=-1), strict=True):
        own.copy_(nn.functional.linear(wide, block.float()))
    return output
