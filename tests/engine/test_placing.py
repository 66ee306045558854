"""Models that don't fit, and are offloaded by accelerate's own device map."""

import numpy as np
import pytest

from tests.engine import test_completing, test_generation
from tests.engine.in_process import InProcess, needs_cuda
from tests.engine.test_agent_training import EXAMPLES, RECIPE
from tests.engine.test_generation import LONG, SHORT, steering
from tests.engine.test_last_token import assert_matches, prompts_for
from tests.reference import Reference
from tomviz.engine.huggingface.loader import load, twin
from tomviz.engine.protocol import Branch, ModelSpec, TrainAgent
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
