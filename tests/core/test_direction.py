"""A direction is a value, and steers alike in a run, a reply and a user's own model."""

import gc
import weakref

import numpy as np
import pytest
import safetensors.numpy
import torch

from tests import tiny
from tests.core.hooks import Hooked
from tests.core.test_run import ANSWERS, CHAT, IDS, TAILS, TARGET
from tomviz import api
from tomviz.api import Direction
from tomviz.concepts import steering as speaking

A, B, C = np.random.default_rng(0).normal(size=(3, 32)).astype(np.float32)
DIRECTION = Direction({2: B, 0: A})


def test_arithmetic_goes_layer_by_layer():
    other = Direction({2: C, 3: C})
    assert DIRECTION + other == sum([DIRECTION, other]) == {0: A, 2: B + C, 3: C}
    assert DIRECTION - other == {0: A, 2: B - C, 3: -C}
    assert np.float64(2) * DIRECTION == DIRECTION * 2 == DIRECTION / 0.5 == {0: 2 * A, 2: 2 * B}
    assert Direction(np.stack([A, C, B])).only([0, 2]) == DIRECTION != other
    with pytest.raises(ValueError, match="read-only"):
        DIRECTION[0][0] = 1


def test_its_control_is_as_long_at_each_layer_and_follows_its_seed():
    control = DIRECTION.random_like(3)
    assert control == DIRECTION.random_like(3) != DIRECTION.random_like(4)
    for layer, vector in DIRECTION.items():
        assert np.linalg.norm(control[layer]) == pytest.approx(np.linalg.norm(vector))
        assert abs(np.corrcoef(control[layer], vector)[0, 1]) < 0.5
    assert Direction().random_like() == Direction()


def test_it_is_saved_and_loaded(tmp_path):
    DIRECTION.save(path := tmp_path / "mine.safetensors")
    assert Direction.load(path) == DIRECTION
    assert set(safetensors.numpy.load_file(path)) == {"direction.0", "direction.2"}


@pytest.mark.parametrize("family", ["llama", "gpt2", "bloom", "gemma3-vision"])
def test_it_steers_every_token_of_a_run_and_of_a_users_own_model(family, pair):
    model, stock = pair(family)
    plain, expected = stock.logits(IDS), stock.steered(IDS, DIRECTION, 0)
    with DIRECTION.applied(stock.model):
        steered, scores = stock.logits(IDS), stock.scores(IDS, TAILS)
    torch.testing.assert_close(steered.log_softmax(-1), expected)
    torch.testing.assert_close(stock.logits(IDS), plain)
    run = model.run(TARGET, edits=[DIRECTION, Direction()], answers=ANSWERS)
    np.testing.assert_allclose(run.logits[0], steered[-1], atol=1e-4)
    np.testing.assert_allclose(run.scores[0], scores, atol=1e-4)
    control = model.run(TARGET, edits=DIRECTION.random_like([0, 0]), answers=ANSWERS)
    np.testing.assert_allclose(run.control, control.scores, atol=1e-4)


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_a_steered_reply_is_that_of_a_users_own_model(family, pair, monkeypatch):
    model, stock = pair(family)
    monkeypatch.setattr(speaking, "SAMPLING", speaking.Sampling(1e-4, 0.5, 8, 99))
    ids = tiny.tokenizer().apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
    replies = []
    for direction in (Direction(), 3 * DIRECTION, -DIRECTION, Direction()):
        with direction.applied(stock.model):
            said = stock.model.generate(torch.tensor([ids]), max_new_tokens=8, do_sample=False)
        replies.append(model.generate(CHAT, edits=direction, max_tokens=8))
        assert (
            replies[-1] == tiny.tokenizer().decode(said[0, len(ids) :]).split("<turn>")[0].strip()
        )
    assert len(set(replies)) == 3


def test_a_users_model_is_left_with_no_hook_and_can_be_freed(tiny_folder):
    own = Hooked(tiny_folder()).model
    with pytest.raises(KeyError), DIRECTION.applied(own):
        raise KeyError
    assert not any(module._forward_hooks for module in own.modules())
    alive = weakref.ref(own)
    del own
    gc.collect()
    assert alive() is None


def test_a_direction_that_makes_no_sense_says_why(pair, tmp_path):
    (model, stock), narrow = pair(), Direction({0: A[:8]})
    safetensors.numpy.save_file({"weight": A}, tmp_path / "other.safetensors")
    for attempt, message in (
        (lambda: Direction(A), "one vector for each layer"),
        (lambda: Direction({0: A, 1: A[:8]}), "of one width"),
        (lambda: Direction({-1: A}), "counted from 0"),
        (lambda: Direction(3), "a dict from each layer"),
        (lambda: DIRECTION * np.nan, "aren't numbers"),
        (lambda: DIRECTION + narrow, "widths 32 and 8"),
        (lambda: DIRECTION.only(1), "not 1"),
        (lambda: DIRECTION.save(tmp_path / "mine.pt"), "saved as .safetensors"),
        (lambda: Direction.load(tmp_path / "none"), "Can't read"),
        (lambda: Direction.load(tmp_path / "other.safetensors"), "such as direction.15"),
        (lambda: narrow.applied(stock.model).__enter__(), "another model"),
        (lambda: DIRECTION.applied(model).__enter__(), "a transformers model"),
        (lambda: model.run(TARGET, edits=Direction({4: A})), "another model"),
        (lambda: model.run(TARGET, edits=api.Add(api.Site(0), DIRECTION)), "direction.at"),
        (lambda: model.generate("Hi", steer=DIRECTION), "one of the `edits`"),
        (lambda: model.generate("Hi", edits=DIRECTION.at(-1)), "Directions alone"),
    ):
        with pytest.raises(api.TomvizError, match=message):
            attempt()
