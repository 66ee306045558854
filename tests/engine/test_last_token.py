"""A study's captures and edits give what a stock model gives, one prompt and one hook at a time."""

import numpy as np
import pytest
import torch

from tests import tiny
from tests.conftest import real_model
from tests.engine.in_process import InProcess
from tests.reference import Reference
from tomviz.belief.readouts import Completion
from tomviz.belief.stories.sources import load_stories
from tomviz.engine.huggingface import forward
from tomviz.engine.huggingface.loader import load
from tomviz.engine.protocol import ModelSpec, Prompt
from tomviz.errors import TomvizError


def prompts_for(client, n_stories=2):
    stories = load_stories("builtin", limit=n_stories).stories
    vignettes = [
        vignette for story in stories for vignette in (story.false_belief, story.true_belief)
    ]
    return client.encode(Completion().questions(vignette)[0] for vignette in vignettes)


def assert_matches(client, reference, prompts, layers, tolerance=2e-4):
    readings = client.capture(prompts, prompts[:1])
    last, layers = len(reference.blocks) - 1, sorted(layers)
    for prompt, reading in zip(prompts, readings, strict=True):
        for layer in (1, last):
            residual, logprobs = reference.run(prompt.ids, layer)
            assert np.linalg.norm(reading.residuals[layer] - residual) < tolerance * np.linalg.norm(
                residual
            )
        np.testing.assert_allclose(
            reading.next_tokens.answers[0], logprobs[list(prompt.answers)], atol=tolerance
        )

    # The first prompt's context was kept by the capture, and the last one's is computed afresh.
    for prompt, reading in ((prompts[0], readings[0]), (prompts[-1], readings[-1])):
        noise = np.random.default_rng(0).normal(size=reading.residuals[layers].shape)
        deltas = noise * reading.residuals[layers].std(axis=1, keepdims=True) / 2
        scores = client.score(prompt, np.array(layers), deltas, top_k=3)
        expected = np.stack(
            [reference.run(prompt.ids, *edit)[1] for edit in zip(layers, deltas, strict=True)]
        )
        np.testing.assert_allclose(
            scores.after.answers, expected[:, list(prompt.answers)], atol=tolerance
        )
        np.testing.assert_allclose(
            scores.after.top_logprobs, -np.sort(-expected)[:, :3], atol=tolerance
        )
        assert np.abs(scores.before - reading.next_tokens.answers).max() < tolerance
        assert np.abs(scores.after.answers - scores.before).max() > 0.05, "the edits did nothing"


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_matches_the_reference(family, tiny_folder):
    client = InProcess(tiny_folder(family))
    assert (client.ready.packed_tokens > 0) == (family != "bloom")
    assert client.ready.device.startswith("cuda") == torch.cuda.is_available()
    assert_matches(client, Reference(tiny_folder(family)), prompts_for(client), [2, 1, 3, 1, 0, 3])


@pytest.mark.slow
def test_the_real_135m_model_matches_the_reference():
    folder = real_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    client = InProcess(folder)
    assert client.ready.packed_tokens > 1000
    assert_matches(client, Reference(folder), prompts_for(client, 1), [22, 4, 29, 15], 5e-4)


def test_splitting_into_batches_changes_nothing(tiny_folder, monkeypatch):
    monkeypatch.setattr(forward, "_ROWS", 3)
    monkeypatch.setattr(forward, "_SCORED_ROWS", 2)
    client = InProcess(tiny_folder())
    assert_matches(client, Reference(tiny_folder()), prompts_for(client), [3, 0, 2, 2, 1])


def test_a_prompt_may_repeat_or_be_a_prefix_of_another(tiny_folder):
    client = InProcess(tiny_folder())
    whole = prompts_for(client)[0]
    prefix = Prompt(whole.ids[:20], whole.answers, whole.answer_texts, "")
    assert_matches(client, Reference(tiny_folder()), [whole, whole, prefix], [1, 2])


def test_shared_prefixes_are_computed_once_and_lower_blocks_not_at_all(tiny_folder):
    client = InProcess(tiny_folder())
    rows, prompts = client.count_rows(), prompts_for(client)

    client.capture(prompts, prompts)
    prefixes = {prompt.ids[: i + 1] for prompt in prompts for i in range(len(prompt.ids))}
    assert rows == [(layer, len(prefixes)) for layer in range(4)]

    rows.clear()
    client.capture(prompts)
    client.score(prompts[0], np.array([1, 1, 2]), np.ones((3, 32)))
    assert rows == [(2, 1 + 2), (3, 1 + 3)]


def test_a_failed_pass_leaves_the_model_as_it_was(tiny_folder):
    client = InProcess(tiny_folder())
    model, prompts = client.loaded.model, prompts_for(client)
    client.capture(prompts, prompts)
    failing = model.model.layers[3].mlp.register_forward_hook(lambda *_: 1 / 0)
    with failing, pytest.raises(ZeroDivisionError):
        client.score(prompts[0], np.array([2]), np.ones((1, 32)))
    assert model.config._attn_implementation == "sdpa"
    assert_matches(client, Reference(tiny_folder()), prompts, [0, 2])


def test_a_damaged_cache_is_computed_again(tiny_folder, tmp_path):
    loaded = load(ModelSpec(tiny_folder()))
    prompts = prompts_for(InProcess(loaded))
    InProcess(loaded).capture(prompts, prompts)
    entries = list((tmp_path / "cache" / "activations").glob("*/*"))
    assert len(entries) == 2 * len(prompts)
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-64] + bytes(64))
    assert_matches(InProcess(loaded), Reference(tiny_folder()), prompts, [0, 2])


def test_one_model_never_gets_anothers_cached_activations(tiny_folder):
    first, second = (InProcess(tiny_folder(f)) for f in ("llama", "gpt2"))
    prompts = prompts_for(first)
    first.capture(prompts, prompts)
    assert_matches(second, Reference(tiny_folder("gpt2")), prompts, [0, 2])


def test_a_prompt_past_the_models_context_is_refused(tiny_folder):
    client = InProcess(tiny_folder("gpt2"))
    with pytest.raises(TomvizError, match=r"takes 513 tokens.*at most 512"):
        client.capture((Prompt((7,) * 513, (1, 2), ("", ""), ""),))
