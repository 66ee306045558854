import numpy as np
import pytest
import torch

from tests.engine.in_process import InProcess
from tests.reference import Reference
from tomviz.core.recipes import Recipe
from tomviz.engine.huggingface.trainers import agent
from tomviz.engine.protocol import VECTORS, AgentExample, Branch, Generate, Sampling, TrainAgent

RECIPE = Recipe((1, 2), rank=2, adapter_rate=1e-12, dial_rate=0.3)
WORDS = ("water", "door")
EXAMPLES = tuple(
    AgentExample(
        ("Talk.\n", f"A: {WORDS[i % 2]}\n"), (6, 2), np.eye(3, dtype=np.float32)[[2, i % 2], :2]
    )
    for i in range(60)
)


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "bloom"])
def test_the_loss_is_a_stock_models_with_the_vector_on_the_spoken_tokens(
    family, tiny_folder, monkeypatch
):
    monkeypatch.setattr(agent, "_SAMPLED_TOKENS", 10**6)
    client = InProcess(tiny_folder(family))
    before = client.train(TrainAgent(RECIPE, EXAMPLES, range(6), None))
    after = client.train(TrainAgent(RECIPE, EXAMPLES, range(6, 7), before.state))

    ids = client.tokenise(EXAMPLES[6].lines).ids
    start = len(client.tokenise(("Talk.\n", "A:")).ids) - 1
    steering = dict(zip(RECIPE.dial_layers, before.weights[VECTORS][0], strict=True))
    logprobs = Reference(tiny_folder(family)).steered(ids, steering, start)[start:-1]
    expected = torch.nn.functional.nll_loss(logprobs, torch.tensor(ids[start + 1 :]))
    assert after.losses[0] == pytest.approx(float(expected), rel=2e-3)
    assert after.losses[0] != pytest.approx(before.losses[0], rel=1e-2)


def test_sampling_the_vocabulary_hardly_moves_the_loss(tiny_folder, monkeypatch):
    client, request = (
        InProcess(tiny_folder()),
        TrainAgent(RECIPE, EXAMPLES, range(1), None),
    )
    losses = []
    for sampled in (500, 10**6):
        monkeypatch.setattr(agent, "_SAMPLED_TOKENS", sampled)
        losses += client.call(request).losses
    assert losses[0] == pytest.approx(losses[1], abs=0.15)


def test_each_vector_learns_its_own_word_and_a_run_in_two_parts_ends_the_same(tiny_folder):
    client = InProcess(tiny_folder())
    whole = client.train(TrainAgent(RECIPE, EXAMPLES, range(60), None))
    half = client.train(TrainAgent(RECIPE, EXAMPLES, range(25), None))
    resumed = client.train(TrainAgent(RECIPE, EXAMPLES, range(25, 60), half.state))
    np.testing.assert_allclose(resumed.weights[VECTORS], whole.weights[VECTORS], atol=1e-4)
    assert half.losses + resumed.losses == pytest.approx(whole.losses, abs=1e-4)

    vectors = (dict(zip(RECIPE.dial_layers, own, strict=True)) for own in whole.weights[VECTORS])
    branches = tuple(Branch(("Talk.\n", "A:"), 0, steering) for steering in vectors)
    replies = client.generate(Generate(branches, Sampling(1, 1, 1, 99)))
    assert tuple(reply.text for reply in replies) == WORDS
