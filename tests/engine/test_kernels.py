"""The faster products are really used, and give torch's own in double precision."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from tests.engine.in_process import InProcess
from tests.engine.test_generation import LONG, assert_matches, steering
from tests.engine.test_last_token import prompts_for
from tests.reference import Reference
from tomviz.engine.huggingface.kernels import from_halves, speed_up
from tomviz.engine.huggingface.loader import load
from tomviz.engine.protocol import Branch, ModelSpec

HALF, FULL = torch.ops.quantized.linear_dynamic_fp16, torch.ops.mkldnn._linear_pointwise
WIDENED = [(rows, torch.float32) for rows in (512, 512, 76)]

pytestmark = pytest.mark.skipif(
    "AVX" not in torch.backends.cpu.get_cpu_capability(), reason="the kernels are for x86"
)


class Kernels(TorchFunctionMode):
    """Notes which matrix products run."""

    def __init__(self):
        self.used, self.weights = set(), []

    def __torch_function__(self, function, _types, arguments=(), options=None):
        self.used |= {function} & {HALF, FULL, nn.functional.linear}
        if function is nn.functional.linear:
            self.weights.append((len(arguments[1]), arguments[1].dtype))
        return function(*arguments, **options or {})


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("published_in", "scale", "kernel"),
    [(torch.bfloat16, 1, HALF), (torch.float32, 1, FULL), (torch.bfloat16, 1e7, FULL)],
    ids=["faithful", "too precise", "too large"],
)
def test_a_half_precision_copy_is_used_only_if_it_changes_nothing(
    published_in, scale, kernel, bias
):
    torch.manual_seed(0)
    layer, rows = nn.Linear(96, 40, bias).requires_grad_(False), torch.randn(1, 3, 96)
    layer.weight.copy_((layer.weight * scale).to(published_in))
    expected = rows.double() @ layer.weight.double().T + (layer.bias if bias else 0)
    speed_up(layer)
    with Kernels() as decoding, from_halves(layer):
        found = layer(rows)
    with Kernels() as otherwise:
        usual = layer(rows)
    assert (decoding.used, otherwise.used) == ({kernel}, {FULL})
    for product in (found, usual):
        torch.testing.assert_close(product.double(), expected, rtol=0, atol=2e-6 * scale)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the model would be on the GPU")
def test_a_model_published_in_16_bits_generates_and_edits_from_those_copies(tiny_folder):
    loaded, reference = load(ModelSpec(tiny_folder())), Reference(tiny_folder())
    for weight in (*loaded.model.parameters(), *reference.model.parameters()):
        weight.data = weight.data.bfloat16().float()
    client = InProcess(loaded)
    client.capture(prompts_for(client)[1:])
    assert not any("halves" in vars(weight) for weight in loaded.model.parameters())
    with Kernels() as kernels:
        assert_matches(client, reference, [Branch(LONG, 0, steering(1), LONG)])
    assert kernels.used == {HALF, nn.functional.linear}, "the second is the reference's"

    prompt, deltas = prompts_for(client)[0], np.ones((2, client.ready.model.width))
    with Kernels() as packed:
        found = client.score(prompt, np.arange(2), deltas).after.answers
    with Kernels() as plain:
        expected = client.score(prompt, np.arange(2), deltas, plain=True).after.answers
    assert (packed.used, plain.used) == ({FULL, HALF}, {FULL}), "the prompt is read without them"
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("bias", [False, True])
def test_bfloat16_weights_are_copied_or_widened_where_the_processor_lacks_them(bias, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    layer = nn.Linear(96, 1100, bias, dtype=torch.bfloat16).requires_grad_(False)
    rows = torch.randn(1, 9, 96).bfloat16()
    expected = rows.double() @ layer.weight.double().T + (layer.bias if bias else 0)
    speed_up(layer)
    with Kernels() as kernels:
        found = layer(rows)
    with Kernels() as decoding, from_halves(layer):
        from_copy = layer(rows)
    assert (kernels.weights, decoding.used) == (WIDENED, {HALF})
    for product in (found, from_copy):
        torch.testing.assert_close(product, expected.bfloat16())


def test_a_build_without_fbgemm_keeps_to_full_precision(monkeypatch):
    monkeypatch.setattr(torch._C, "_supported_qengines", lambda: [2])  # QNNPACK alone, as on ARM
    layer = nn.Linear(96, 40).bfloat16().float().requires_grad_(False)
    speed_up(layer)
    with Kernels() as kernels, from_halves(layer):
        layer(torch.ones(1, 96))
    assert kernels.used == {FULL}
