"""Running any prompts under any edits, against a stock model."""

import inspect
from contextlib import suppress

import numpy as np
import pytest
import torch

from tests import tiny
from tests.core.test_patching import ANSWERS, ARCHITECTURES, SOURCE, TARGET, ids_of
from tomviz import api
from tomviz.api import EVERY, Add, Replace, Site
from tomviz.belief.endings import endings_of

IDS = ids_of(TARGET)
TAILS = [ids_of(TARGET + answer)[len(IDS) :] for answer in ANSWERS]
CHAT = [
    {"role": "user", "content": "Where is it?"},
    {"role": "assistant", "content": "In the box."},
    {"role": "user", "content": "Is it?"},
]


def test_texts_and_messages_give_a_stock_models_logits_scores_and_activations(pair):
    model, stock = pair()
    begun = [*CHAT, {"role": "assistant", "content": "It is"}]
    templated = tiny.tokenizer().apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
    expected = [IDS, templated, templated, templated + ids_of("It is")[1:]]
    prompts = [TARGET, CHAT, model.prompt(CHAT), begun]
    run = model.run(prompts, answers=ANSWERS, read=Site([2, 0], EVERY))
    for at, ids in enumerate(expected):
        np.testing.assert_allclose(run.logits[at], stock.logits(ids)[-1], atol=1e-4)
        np.testing.assert_allclose(run.scores[at], stock.scores(ids, TAILS), atol=1e-4)
        np.testing.assert_allclose(run.activations[at][0], stock.read(ids, "layer", 2), atol=1e-3)
        assert "".join(run.tokens[at]) == run.texts[at]
    for at, one in ((0, TARGET), (1, CHAT), (0, [TARGET])):
        np.testing.assert_allclose(model.run(one).logits, run.logits[[at]], atol=1e-4)
    assert run.table["score"].tolist() == run.scores.ravel().tolist()


@pytest.mark.parametrize("readout", ["answers", "letter", "completion"])
def test_a_storys_prompt_is_what_a_trace_reads(readout, pair):
    model, story = pair()[0], api.load_stories("builtin", limit=1)[0]
    for name, ending in endings_of(model._client, story, readout).items():
        text = model.prompt(story, name, readout=readout)
        assert getattr(story, name) in text
        assert model._client.spell([text])[0].ids == ending.prompt.ids


@pytest.mark.parametrize("family", ARCHITECTURES)
def test_attention_is_read_and_knocked_out_as_by_a_mask(family, pair):
    model, stock = pair(family)
    run = model.run(TARGET, read=Site([1, 3], EVERY, part="attention"))
    expected = [stock.pattern(IDS, layer).transpose(0, 1) for layer in (1, 3)]
    np.testing.assert_allclose(run.activations[0], np.stack(expected), atol=1e-4)

    keys = expected[0][-1, 2].topk(2).indices.tolist()
    site = Site(1, heads=2, keys=keys)
    run = model.run(TARGET, edits=Replace(site, 0), read=site, answers=ANSWERS)
    masked = stock.scores(IDS, TAILS, stock.mask(1, 2, len(IDS) - 1, keys))
    np.testing.assert_allclose(run.scores[0], masked, atol=1e-4)
    np.testing.assert_allclose(run.unedited[0], stock.scores(IDS, TAILS), atol=1e-4)
    assert np.abs(run.scores - run.unedited).max() > 1e-3
    assert not run.activations[0].any()


def test_a_head_that_may_attend_to_nothing_passes_on_nothing(pair):
    model, _ = pair()
    blind, silent = (Site(1, EVERY, heads=[0, 3], part=part) for part in ("attention", "head"))
    first, second = (model.run(TARGET, edits=Replace(own, 0)).logits for own in (blind, silent))
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_edits_to_several_parts_are_made_together_and_onward(pair):
    (model, stock), push = pair(), np.linspace(-1, 1, 32, dtype=np.float32)
    start = len(ids_of(TARGET.partition(" does")[0]))
    edits = [
        Replace(Site(0, "does not", heads=[1, 2]), 0),
        Add(Site(1, part="mlp"), torch.tensor(push), onward=True),
        Add(Site(2, 1), push),
    ]

    def hooks():
        yield stock.hook("head", 0, lambda found: found[start : start + 2, 1:3].zero_())
        yield stock.hook("mlp", 1, lambda found: found[len(IDS) - 1 :].add_(torch.tensor(push)))
        yield stock.hook("layer", 2, lambda found: found[1].add_(torch.tensor(push)))

    expected = stock.scores(IDS, TAILS, *hooks())
    for read in (None, Site(3, heads=0)):  # by the packed path, and by the plain one
        run = model.run(TARGET, edits=edits, answers=ANSWERS, read=read)
        np.testing.assert_allclose(run.scores[0], expected, atol=1e-4)


@pytest.mark.parametrize("kind", [Add, Replace])
@pytest.mark.parametrize("part", ["residual", "head", "mlp"])
def test_a_control_moves_each_activation_as_far_as_its_edit_but_elsewhere(kind, part, pair):
    model, site = pair()[0], Site(1, [3, -1], part=part)
    edit = kind(site, model.run(SOURCE, read=Site(2, [5, 6], part=part)).activations[0])
    before, *after = (
        model.run(TARGET, edits=own, read=site).activations[0]
        for own in ([], edit, edit.control(), edit.control(1))
    )
    changes = [own - before for own in after]
    for own in changes[1:]:
        np.testing.assert_allclose(*np.linalg.norm([own, changes[0]], axis=-1), rtol=1e-3)
    assert np.abs(np.corrcoef([own.ravel() for own in changes]) - np.eye(3)).max() < 0.5
    run = model.run(TARGET, edits=edit, answers=ANSWERS, seed=7)
    plain = model.run(TARGET, edits=edit.control([7, 0]), answers=ANSWERS, read=Site(part="mlp"))
    np.testing.assert_allclose(run.control, plain.scores, atol=1e-4)


def test_the_control_of_a_knocked_out_key_is_another_that_the_token_can_see(pair):
    edit, seen = Replace(Site(1, 8, heads=0, keys=[2, 3]), 0), Site(1, 8, heads=0, part="attention")
    for seed in range(5):
        run = pair()[0].run(TARGET, edits=edit.control(seed), read=seen)
        hidden = np.flatnonzero(run.activations[0].ravel()[:9] == 0)
        assert len(hidden) == 2 and not {2, 3} & {*hidden}
        assert run.activations[0].sum() == pytest.approx(1)


def test_an_attention_map_has_a_row_for_each_head_and_token(pair):
    run = pair()[0].run(TARGET, read=Site([1, -1], [4, -1], heads=[0, 2], part="attention"))
    figure = run.figure()
    assert figure.layout.yaxis.ticktext[5] == "Layer 3, head 0: is"
    np.testing.assert_allclose(figure.data[0].z[5], run.activations[0][1, 1, 0])


def test_a_run_that_makes_no_sense_says_why(pair):
    model, story = pair()[0], api.load_stories("builtin", limit=1)[0]
    for attempt, message in (
        (lambda: model.run([]), "A prompt is a text"),
        (lambda: model.run([story]), r"model.prompt\(story\)"),
        (lambda: model.run([{"role": "bot", "content": "Hi"}]), "whose roles are"),
        (lambda: model.run([{"role": "assistant", "content": "Hi"}]), "as the user"),
        (lambda: model.run([{"role": "system", "content": "Be kind."}, *CHAT]), "no system turn"),
        (lambda: model.run("word " * 600), "reads at most 512"),
        (lambda: model.run(TARGET, edits=[np.ones(32)]), "An edit is a"),
        (lambda: model.run(TARGET, edits=Add(3, np.ones(32))), "An edit is a"),
        (lambda: model.run(TARGET, edits=Add(Site(0), np.nan)), "array of numbers"),
        (lambda: model.run(TARGET, edits=Add(Site(0, heads=1), np.ones(32))), "don't fit"),
        (lambda: model.run(TARGET, read=Site(0, heads=4)), "heads 0 to 3"),
        (lambda: model.run(TARGET, read=Site(1.5)), "layers 0 to 3"),
        (lambda: model.run(TARGET, read=Site(0)).figure(), "Only attention"),
        (lambda: model.prompt(story, "asleep"), "only missed and noticed"),
        (lambda: Site(0, part="neuron"), "residual, head, mlp, attention"),
        (lambda: Site(0, part="mlp", heads=1), "has no heads"),
        (lambda: Site(0, part="head", keys=1), "has no keys"),
    ):
        with pytest.raises(api.TomvizError, match=message):
            attempt()


def test_a_reply_follows_a_text_or_messages(pair):
    model, _ = pair()
    replies = [model.generate(own, max_tokens=6) for own in ("Where is it?", CHAT[:1], CHAT)]
    assert replies[0] == replies[1] != replies[2]


def test_an_argument_of_the_wrong_kind_is_refused_by_name(pair):
    model, concept = pair()[0], api.Concept.__new__(api.Concept)
    for attempt, message in (
        (lambda: concept.score(CHAT), "`score` takes a text as `text`, and not a list"),
        (lambda: model.trace("A story."), "takes a Story as `story`, and not a text. Make one"),
        (lambda: model.trace(api.load_stories("builtin")[0], layers=3), "a list as `layers`"),
        (lambda: model.generate("Hi", max_tokens=2.5), "a whole number as `max_tokens`"),
        (lambda: api.compare("one", "other"), "a Study as `first`"),
        (lambda: api.parse_offer(CHAT), "a text as `text`"),
    ):
        with pytest.raises(api.TomvizError, match=message):
            attempt()


@pytest.mark.parametrize("wrong", [CHAT, "Some words.", 3, None, {"a": 1}, [3]])
def test_no_method_of_a_model_fails_obscurely_on_its_first_argument(wrong, worker, monkeypatch):
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: worker)
    model, story = api.Model(worker.spec.name), api.load_stories("builtin", limit=1)[0]
    others = {"target": TARGET, "answers": ANSWERS, "name": "mine", "folder": "out", "study": story}
    others |= {"question": "What do they want?"}
    for _, method in inspect.getmembers(model, inspect.ismethod):
        needed = [
            n for n, p in inspect.signature(method).parameters.items() if p.default is p.empty
        ]
        if needed and not method.__name__.startswith("_"):
            with suppress(api.TomvizError):
                method(wrong, *(others[name] for name in needed[1:]))
