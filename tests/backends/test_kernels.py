"""The faster products give torch's own, in double precision."""

import pytest
import torch
from torch import nn

from tomviz.backends.huggingface.kernels import from_halves, speed_up


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("published_in", "scale"), [(torch.bfloat16, 1), (torch.float32, 1), (torch.bfloat16, 1e7)]
)
def test_half_precision_copies_never_change_a_product(published_in, scale, bias):
    torch.manual_seed(0)
    layer, rows = nn.Linear(96, 40, bias).requires_grad_(False), torch.randn(1, 3, 96)
    layer.weight.copy_((layer.weight * scale).to(published_in))
    expected = rows.double() @ layer.weight.double().T + (layer.bias if bias else 0)
    speed_up(layer)
    with from_halves():
        found = layer(rows)
    for product in (found, layer(rows)):
        torch.testing.assert_close(product.double(), expected, rtol=0, atol=2e-6 * scale)
