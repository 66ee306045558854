"""Multiplying by a frozen model's weights with oneDNN.

On x86 processors it is faster than torch's default, above all for few rows.
"""

from typing import Any

import torch
from torch import Tensor, nn


def prefer_onednn(model: nn.Module) -> None:
    if torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability():
        for module in model.modules():
            if type(module) is nn.Linear and module.weight.type() == "torch.FloatTensor":
                module.__class__ = _Linear


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        product = _FrozenProduct.apply if input.requires_grad else _product
        return product(input, self.weight, self.bias)


class _FrozenProduct(torch.autograd.Function):
    """Passes a gradient to the input, and none to the weights."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(weight)
        return _product(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradient, ctx.saved_tensors[0].T, None), None, None


def _product(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
