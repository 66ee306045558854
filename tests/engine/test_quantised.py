"""A model in 8 or 4 bits gives what a stock model gives with the same rounded weights."""

import json

import numpy as np
import pytest
import torch

from tests.engine.in_process import InProcess, needs_cuda
from tests.engine.test_last_token import prompts_for
from tests.engine.test_placing import TRAINING
from tests.reference import Reference
from tomviz.engine.huggingface import quantised
from tomviz.engine.huggingface.loader import load, twin
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.storage import cache_dir

BOTH = pytest.mark.parametrize("dtype", [Dtype.INT8, Dtype.FOUR_BIT])


def take_rounded_weights(stock, model):
    for name, module in model.named_modules():
        if isinstance(module, quantised.QuantisedLinear):
            own = stock.get_submodule(name)
            getattr(own, "base_layer", own).weight = torch.nn.Parameter(module.weight)


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 256, 7), (9, 100, 1100), (70, 33, 40)])
def test_a_product_is_that_of_weights_within_a_step_of_their_own(bits, rows, inputs, outputs):
    torch.manual_seed(0)
    weight, given = torch.randn(outputs, inputs), torch.randn(2, rows, inputs)
    weight[0] = 0
    product = quantised.Product(**quantised.rounded(weight, bits), bits=bits, inputs=inputs)
    step = weight.abs().amax(1, keepdim=True) / 2 ** (bits - 1)
    assert ((product.weight() - weight).abs() <= step).all()
    expected = given @ product.weight().T
    assert (product(given) - expected).norm() < 0.015 * expected.norm()


@BOTH
@pytest.mark.parametrize("family", ["llama", "qwen2", "gemma3"])
def test_it_reads_and_learns_as_with_those_weights(family, dtype, tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_DEVICE", "cpu")
    loaded, reference = load(ModelSpec(tiny_folder(family), dtype)), Reference(tiny_folder(family))
    client = InProcess(twin(loaded))
    prompt = prompts_for(client)[0]
    read, whole = client.capture((prompt,))[0].residuals[1], reference.run(prompt.ids, 1)[0]
    take_rounded_weights(reference.model, loaded.model)
    rounded = reference.run(prompt.ids, 1)[0]
    error = np.linalg.norm(read - rounded)
    assert error < 0.1 * np.linalg.norm(rounded)
    assert dtype is Dtype.INT8 or error < np.linalg.norm(read - whole) / 3
    assert client.ready.packed_tokens > 0
    assert np.isfinite(client.train(TRAINING).losses).all()


@BOTH
def test_weights_are_rounded_once_and_kept(dtype, tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_DEVICE", "cpu")
    spec, ids = ModelSpec(tiny_folder(), dtype), torch.tensor([[5, 40, 41]])
    first = load(spec).model(ids).logits
    monkeypatch.delattr(quantised, "rounded")
    assert torch.equal(load(spec).model(ids).logits, first)


def test_the_cache_command_counts_and_clears_rounded_weights(tomviz, tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_DEVICE", "cpu")
    spec, ids = ModelSpec(tiny_folder(), Dtype.INT8), torch.tensor([[5, 40, 41]])
    model = load(spec).model
    first, size = (
        model(ids).logits,
        sum(f.stat().st_size for f in cache_dir().glob("quantised/*/*")),
    )
    assert json.loads(tomviz("cache", "--json")[1])["rounded_bytes"] == size > 0
    assert f"rounded weights in {cache_dir() / 'quantised'}" in tomviz("cache")[1]
    assert json.loads(tomviz("cache", "--clear", "--json")[1])["rounded_bytes"] == 0
    assert not (cache_dir() / "quantised").exists()
    for own in (model, load(spec).model):  # one that was loaded goes on, and the next rounds anew
        assert torch.equal(own(ids).logits, first)


@needs_cuda
@BOTH
def test_on_a_gpu_it_stays_near_the_stock_model(dtype, tiny_folder):
    client, reference = InProcess(tiny_folder(), dtype), Reference(tiny_folder())
    prompt = prompts_for(client)[0]
    read, whole = client.capture((prompt,))[0].residuals[1], reference.run(prompt.ids, 1)[0]
    assert client.ready.device.startswith("cuda")
    assert np.corrcoef(read, whole)[0, 1] > 0.9
