"""Training on scripts that share their lines gives what a stock model gives one at a time."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from tests.engine.in_process import InProcess
from tests.reference import Reference, with_lora
from tomviz.core.direction import Direction
from tomviz.core.recipes import Recipe
from tomviz.engine.protocol import VECTORS, Branch, Generate, Sampling, Script, TrainScripts

RECIPE = Recipe((0, 2), rank=2, adapter_rate=0.02, dial_rate=0.3)
LINES = ("Two people talk.\n", " water\n", " blue jug\n", "Agent:")
STEPS = 6


def script(sequel, *on, lines=LINES):
    """Each of `on` is a line, a vector and its level."""
    levels = np.zeros((len(lines), 3), np.float32)
    for line, vector, level in on:
        levels[line, vector] = level
    return Script(lines, sequel, levels)


LESSON = (
    script(" the door\n"),
    script(" the door is open\n", (-1, 0, 1)),
    script(" the water\n", (-1, 1, 0.8), (-3, 2, 0.8)),
    script(" the jug\n", (-1, 1, 1), (-2, 2, 1)),
    script(" no.", lines=(*LINES[:2], "Heard:")),
)


def train(client, steps, state=None, lesson=LESSON):
    return client.train(TrainScripts(RECIPE, 3, (lesson,) * len(steps), steps, STEPS, state))


def loss_of(one, client, reference, vectors):
    ids = client.tokenise((*one.lines, one.sequel)).ids
    ends = [len(client.tokenise(one.lines[:n]).ids) for n in range(1, len(one.lines) + 1)]
    levels = np.zeros((len(ids), 3), np.float32)
    for line in range(1, len(ends) - 1):
        levels[ends[line - 1] : ends[line]] = one.levels[line]
    levels[ends[-1] - 1 :] = one.levels[-1]
    pushes = {layer: levels @ vectors[:, at] for at, layer in enumerate(RECIPE.dial_layers)}
    logprobs = reference.steered(ids, pushes, 0)
    own = [float(logprobs[at - 1, ids[at]]) for at in range(ends[-1], len(ids))]
    return -sum(own) / len(own) ** 0.5


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "mistral-short-window"])
def test_the_loss_is_a_stock_models_with_pefts_lora_and_plain_hooks(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    before = train(client, range(3))
    (loss,) = train(client, range(3, 4), before.state).losses
    vectors = before.weights.pop(VECTORS)
    with_lora(reference, {name: torch.tensor(own) for name, own in before.weights.items()})
    expected, unsteered = (
        np.mean([loss_of(one, client, reference, own) for one in LESSON])
        for own in (vectors, 0 * vectors)
    )
    assert loss == pytest.approx(expected, rel=2e-4)
    assert loss != pytest.approx(unsteered, rel=2e-3)
    assert loss < before.losses[0]


def test_training_and_generation_put_the_vectors_on_the_same_tokens(tiny_folder, tmp_path):
    client, logits = InProcess(tiny_folder()), []
    taught, one = train(client, range(3)), replace(LESSON[2], sequel=" the")
    (loss,) = train(client, range(3, 4), taught.state, (one,)).losses
    _, reply, mark = (
        0.8 * Direction(dict(zip(RECIPE.dial_layers, own, strict=True)))
        for own in taught.weights.pop(VECTORS)
    )
    safetensors.numpy.save_file(taught.weights, path := tmp_path / "adapter.safetensors")
    client.loaded.model.register_forward_hook(lambda _m, _i, out: logits.append(out.logits))
    (token,) = client.tokenise((one.sequel,)).ids[1:]

    def surprisal(line):
        branch = Branch(LINES, 0, reply, marks={line: mark})
        client.generate(Generate((branch,), Sampling(1, 1, 1, 99), path))
        return -float(logits[-1][0, -1].log_softmax(0)[token])

    assert surprisal(-3) == pytest.approx(loss, abs=1e-3)
    assert surprisal(-2) != pytest.approx(loss, abs=1e-2)


def test_a_run_in_two_parts_ends_the_same(tiny_folder):
    client = InProcess(tiny_folder())
    whole, half = train(client, range(STEPS)), train(client, range(2))
    resumed = train(client, range(2, STEPS), half.state)
    assert half.losses + resumed.losses == pytest.approx(whole.losses, abs=1e-5)
    for name, own in whole.weights.items():
        np.testing.assert_allclose(resumed.weights[name], own, atol=1e-5)


def test_a_second_stage_starts_from_the_first_ones_weights(tiny_folder):
    client = InProcess(tiny_folder())
    first = train(client, range(STEPS))
    still = Recipe(RECIPE.dial_layers, RECIPE.rank, adapter_rate=0, dial_rate=0)
    second = client.train(TrainScripts(still, 3, (LESSON,), range(1), 1, None, first.weights))
    assert second.weights.keys() == first.weights.keys()
    for name, weights in first.weights.items():
        np.testing.assert_allclose(second.weights[name], weights, rtol=1e-5)
