"""Patching, the logit lens and the probes, against one hook and one whole pass for each."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests import tiny
from tests.engine.in_process import InProcess
from tests.reference import Reference
from tomviz.belief.endings import PERCEPT, endings_of
from tomviz.belief.stories.sources import find_story, load_stories
from tomviz.belief.trace import report
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.probes import probe_layers
from tomviz.belief.trace.run import TraceRequest, run_trace
from tomviz.belief.trace.story import trace_story
from tomviz.core.sites import EVERY, Add, Replace, Site
from tomviz.engine.forward import Differentiate, Forward, Input
from tomviz.errors import TomvizError

STORIES = load_stories("builtin").stories
STORY = STORIES[0]


def margin(reference, prompt, edits=()):
    _, sums, _ = reference.intervene(prompt.ids, edits, prompt.tails, Site(0))
    noticed, missed = sums
    return noticed - missed


@pytest.mark.parametrize("family", ["llama", "gpt2", "mistral-short-window"])
def test_a_trace_equals_patching_with_one_hook_a_pass(family, tiny_folder):
    client, reference = InProcess(tiny_folder(family)), Reference(tiny_folder(family))
    *_, trace = trace_story(Patcher(client, STORY, "answers"), [0, 2, 3], exact=True)
    missed, noticed = endings_of(client, STORY, "answers").values()
    source, _, _ = reference.intervene(noticed.prompt.ids, [], [], Site(EVERY, EVERY))
    longer, before = (
        len(noticed.prompt.ids) - len(missed.prompt.ids),
        margin(reference, missed.prompt),
    )
    assert (trace.missed, trace.fraction_done) == (pytest.approx(before, abs=1e-4), 1)
    for row in trace.patches[::2].itertuples():
        tokens = missed.words[row.place][2]
        paired = [max(token + longer, noticed.percept.start) for token in tokens]
        patch = Replace(Site(row.layer, tokens), source[row.layer, paired])
        assert row.moved == pytest.approx(
            margin(reference, missed.prompt, [patch]) - before, abs=1e-3
        )
    assert trace.patches["moved"].abs().max() > 0.01


def test_a_head_is_patched_as_by_a_hook_where_the_endings_differ_in_order(tiny_folder):
    story = find_story("shortcuts", "order-12")
    client, model = InProcess(tiny_folder()), Reference(tiny_folder()).model
    *_, trace = trace_story(Patcher(client, story, "answers"), [1, 3], exact=True)
    missed, noticed = (own.prompt for own in endings_of(client, story, "answers").values())
    assert sorted({*trace.heads["layer"]}) == [1, 2, 3]

    @torch.no_grad()
    def log_odds(prompt, layer, hook):
        with model.model.layers[layer].self_attn.o_proj.register_forward_pre_hook(hook):
            logits = model(torch.tensor([prompt.ids])).logits[0, -1]
        return float(logits[prompt.answers[0]] - logits[prompt.answers[1]])

    def by_hook(layer, head):
        def patch(_, inputs):
            own, theirs = (x[0, -1].view(client.ready.n_heads, -1) for x in (inputs[0], given[0]))
            own[head] = theirs[head]

        given = []
        log_odds(noticed, layer, lambda _, inputs: given.extend(inputs))
        return log_odds(missed, layer, patch) - log_odds(missed, layer, lambda *_: None)

    expected = [by_hook(row.layer, row.head) for row in trace.heads.itertuples()]
    np.testing.assert_allclose(trace.heads["moved"], expected, atol=1e-4)
    assert trace.heads[["moved", "noise"]].abs().max().min() > 0.001


def test_the_logit_lens_is_each_layers_last_token_through_the_head(tiny_folder):
    client, reference = InProcess(tiny_folder()), Reference(tiny_folder())
    prompt, model = endings_of(client, STORY, "answers")["missed"].prompt, reference.model
    last, _, _ = reference.intervene(prompt.ids, [], [], Site(EVERY))
    logits = model.lm_head(model.model.norm(torch.tensor(last[:, 0]))).detach().numpy()
    lens = Patcher(client, STORY, "answers").lens["missed"]
    noticed, missed = prompt.answers
    np.testing.assert_allclose(lens, logits[:, noticed] - logits[:, missed], atol=1e-3)


@pytest.mark.parametrize("readout", ["answers", "letter", "completion"])
def test_the_percepts_tokens_are_its_sentence_and_the_words_cover_the_rest(readout, tiny_folder):
    client = InProcess(tiny_folder())
    for story in STORIES[:20]:
        for name, ending in endings_of(client, story, readout).items():
            ids, sentence = ending.prompt.ids, getattr(story, name)
            assert tiny.tokenizer().decode([ids[at] for at in ending.percept]).strip() == sentence
            assert [w for part, w, _ in ending.words if part == PERCEPT] == sentence.split()
            tokens = [at for _, _, own in ending.words for at in own]
            assert tokens == list(range(ending.percept.start, len(ids)))


def test_probes_find_each_label_only_at_the_layer_that_holds_it():
    examples = np.random.default_rng(0).normal(size=(40, 4, 3, 8))
    examples[:, :, 1, 0] += 4 * np.array([-1, 1, 1, -1])  # missed and old, or noticed and new
    examples[:, :, 2, 0] += 4 * np.array([1, -1, 1, -1])  # new
    found = probe_layers(STORIES[:40], examples).set_index(["method", "target", "layer"])["value"]
    assert found["probe"][found["probe"] > 0.7].index.tolist() == [("belief", 1), ("world", 2)]
    assert found["shuffled"].max() < 0.65


def test_a_set_is_traced_by_part_as_its_stories_are_one_by_one(worker, tiny_folder):
    trace = run_trace(TraceRequest("builtin", worker.spec, limit=5, layers=(1,)), worker)
    patcher = Patcher(InProcess(tiny_folder()), STORIES[3], "answers")
    heads = patcher.last_token.exactly("head", [1])
    for table, alone in (trace.patches, patcher.by_part([1])), (trace.heads, heads):
        own = table[table["story"] == STORIES[3].id]
        np.testing.assert_allclose(own[["moved", "noise"]], alone[["moved", "noise"]], atol=1e-3)
    with pytest.raises(TomvizError, match="5 stories or more"):
        run_trace(TraceRequest("builtin", worker.spec, limit=4), worker)


def test_one_ending_is_traced_by_writing_the_mean_activation(tiny_folder):
    story = replace(STORY, noticed="")
    client, reference = InProcess(tiny_folder()), Reference(tiny_folder())
    *_, trace = trace_story(Patcher(client, story, "answers"), [1], exact=True)
    (told,) = endings_of(client, story, "answers").values()
    own, _, _ = reference.intervene(told.prompt.ids, [], [], Site(EVERY, EVERY))
    mean, before = own[1, told.percept.start :].mean(0), margin(reference, told.prompt)
    for row in trace.patches[::3].itertuples():
        tokens = told.words[row.place][2]
        patch = Replace(Site(1, tokens), np.tile(mean, (len(tokens), 1)))
        moved = margin(reference, told.prompt, [patch]) - before
        assert row.moved == pytest.approx(moved, abs=1e-3)
    assert trace.patches["moved"].abs().max() > 0.01


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma3"])
@pytest.mark.parametrize("part", ["residual", "head", "mlp"])
def test_slopes_say_what_a_small_edit_does_in_a_plain_pass(family, part, tiny_folder):
    client, site = InProcess(tiny_folder(family)), Site([0, 2], [3, 4, 5], part=part)
    ids, answers = (5, 40, 41, 300, 7, 900), [(12, 88), (650, 5, 41)]
    slopes = client.differentiate(asked := Differentiate(ids, answers, 3, {part: [0, 2]}))[part]
    read = client.differentiate(replace(asked, backward=False))[part]
    np.testing.assert_allclose(read.activations, slopes.activations, atol=1e-5)
    (own,) = client.forward(Forward([Input(ids)], site, plain=True))[0].activations
    np.testing.assert_allclose(slopes.activations.reshape(own.shape), own, atol=1e-3)
    step = (0.01 * slopes.gradients / (slopes.gradients**2).sum()).reshape(own.shape)
    both_ways = Input(ids, answers, [[Add(site, step)], [Add(site, -step)]])
    up, down = np.subtract(*client.forward(Forward([both_ways], plain=True))[0].logprobs.T)
    assert up - down == pytest.approx(0.02, rel=0.02)


def test_a_story_with_one_ending_is_never_estimated(tiny_folder):
    patcher = Patcher(InProcess(tiny_folder()), replace(STORY, noticed=""), "answers")
    steps = list(trace_story(patcher, range(4)))
    assert all(own.patches["exact"].all() for own in steps)
    assert len(steps[-1].patches) == 4 * len(steps[-1].words)


def test_a_quick_trace_is_whole_at_once_and_ends_exact_where_it_is_strong(tiny_folder):
    patcher = Patcher(InProcess(tiny_folder()), STORY, "answers")
    first, *_, quick = trace_story(patcher, range(4))
    *_, whole = trace_story(patcher, range(4), exact=True)
    assert len(first.patches) == len(whole.patches) and not first.patches["exact"].any()
    assert first.patches["moved"].corr(whole.patches["moved"]) > 0.7
    assert quick.patches.loc[whole.patches["moved"].abs().idxmax(), "exact"]
    for name in ("patches", "heads", "mlps"):
        ours, exact = getattr(quick, name), getattr(whole, name)
        assert exact["exact"].all() and ours["exact"].any()
        np.testing.assert_allclose(
            ours["moved"][ours["exact"]], exact["moved"][ours["exact"]], atol=1e-3
        )
    assert report.on_story(quick) == report.on_story(whole)
    drawn = [report.word_map(own) for own in (quick, whole)]
    assert ["estimate" in own.to_json() for own in drawn] == [True, False]
    assert len(drawn[0].data[1].x) == quick.patches["exact"].sum()
