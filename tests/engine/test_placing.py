"""Models that don't fit: offloaded by accelerate's own device map, or in four bits."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from tests.engine import test_completing, test_generation
from tests.engine.in_process import InProcess, needs_cuda
from tests.engine.test_agent_training import EXAMPLES, RECIPE
from tests.engine.test_generation import LONG, SHORT, steering
from tests.engine.test_last_token import assert_matches, prompts_for
from tests.reference import Reference
from tomviz.engine.huggingface.loader import load, twin
from tomviz.engine.protocol import Branch, Dtype, ModelSpec, TrainAgent
from tomviz.errors import TomvizError

ROOM = 0.00044  # gigabytes: the embeddings, room for the largest layer, and a block or two
LIMITS = [f"cpu={ROOM}", pytest.param(f"0={ROOM},cpu=0.00004", marks=needs_cuda)]
TRAINING = TrainAgent(RECIPE, EXAMPLES, range(3), None)


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("copy", [lambda loaded: loaded, twin])
def test_an_offloaded_model_edits_speaks_and_learns_alike(limit, copy, tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_CACHE_GB", "0")
    losses = InProcess(tiny_folder()).train(TRAINING).losses
    monkeypatch.setenv("TOMVIZ_MAX_MEMORY", limit)
    loaded, reference = copy(load(ModelSpec(tiny_folder()))), Reference(tiny_folder())
    offloaded = [block.mlp.up_proj.weight.is_meta for block in loaded.model.model.layers]
    assert set(offloaded) == {True, False}
    client = InProcess(loaded)
    assert client.ready.packed_tokens > 1000
    assert_matches(client, reference, prompts_for(client), [2, 1, 3])
    branches = [Branch(SHORT, 0, {}, SHORT), Branch(LONG, 0, steering(2), LONG)]
    test_generation.assert_matches(client, reference, branches)
    np.testing.assert_allclose(client.train(TRAINING).losses, losses, rtol=1e-3)
    test_completing.check_against_stock(tiny_folder())


def test_a_twin_copies_no_weight_and_shares_no_hook(tiny_folder):
    loaded = load(ModelSpec(tiny_folder()))
    other = twin(loaded).model
    assert list(map(id, other.parameters())) == list(map(id, loaded.model.parameters()))
    assert not set(other.modules()) & set(loaded.model.modules())


@pytest.mark.parametrize("setting", ["20", "cpu=lots", "gpu=1", "cpu=inf"])
def test_a_memory_limit_that_makes_no_sense_is_named(setting, tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_MAX_MEMORY", setting)
    with pytest.raises(TomvizError, match="TOMVIZ_MAX_MEMORY"):
        load(ModelSpec(tiny_folder()))


def test_a_limit_that_leaves_no_room_at_all_is_refused(tiny_folder, monkeypatch):
    monkeypatch.setenv("TOMVIZ_MAX_MEMORY", "cpu=0.00001")
    with pytest.raises(TomvizError, match="too little memory"):
        load(ModelSpec(tiny_folder()))


def test_four_bits_give_what_a_stock_model_gives_with_those_rounded_weights(tiny_folder):
    from bitsandbytes.functional import dequantize_4bit

    loaded, reference = load(ModelSpec(tiny_folder(), Dtype.FOUR_BIT)), Reference(tiny_folder())
    whole = AutoModelForCausalLM.from_pretrained(tiny_folder())
    for name, weight in loaded.model.named_parameters():
        if weight.dtype == torch.uint8:
            rounded = dequantize_4bit(weight.data, weight.quant_state)
            reference.model.get_parameter(name).data = rounded.float().cpu()
    assert loaded.model.model.layers[0].mlp.up_proj.weight.nbytes == 32 * 48 // 2

    client = InProcess(twin(loaded))
    prompt = prompts_for(client)[0]
    read = client.capture((prompt,))[0].residuals[1]
    own = np.linalg.norm(read - reference.run(prompt.ids, 1)[0])
    reference.model.load_state_dict(whole.state_dict())
    assert client.ready.packed_tokens > 1000
    assert own < np.linalg.norm(read - reference.run(prompt.ids, 1)[0]) / 4
    assert np.isfinite(client.train(TRAINING).losses).all()


def test_int8_gives_what_a_stock_model_gives_with_those_rounded_weights(tiny_folder):
    loaded, reference = load(ModelSpec(tiny_folder(), Dtype.INT8)), Reference(tiny_folder())
    client = InProcess(twin(loaded))
    prompt = prompts_for(client)[0]
    read, whole = client.capture((prompt,))[0].residuals[1], reference.run(prompt.ids, 1)[0]
    for name, weight in loaded.model.named_parameters():
        if hasattr(weight, "qdata"):
            assert weight.qdata.dtype == torch.int8
            reference.model.get_parameter(name).data = weight.dequantize().float().cpu()
    rounded = reference.run(prompt.ids, 1)[0]
    assert np.linalg.norm(read - rounded) < min(
        np.linalg.norm(read - whole), 0.03 * np.linalg.norm(rounded)
    )
    assert client.ready.packed_tokens > 1000
    assert np.isfinite(client.train(TRAINING).losses).all()
