from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from tests import made_up
from tomviz.core import probe
from tomviz.engine.client import Client
from tomviz.engine.protocol import Tokens, Traced
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.probes.desires import choose, fit_choice, index_of
from tomviz.negotiation.probes.features import features_of, fit_layers, folds_of, pool
from tomviz.negotiation.probes.reader import read_dialogue, read_states
from tomviz.negotiation.probes.trainer import with_shuffled_labels
from tomviz.negotiation.scenarios.builtin import CAMPSITE

ITEMS, ORDERS, RANKINGS = CAMPSITE.items, CAMPSITE.orders, CAMPSITE.rankings
FOOD, WATER, FIREWOOD = ITEMS
TALK = made_up.load_dialogues("negotiationtom")[0]


def test_a_ridge_probe_and_its_held_out_scores_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(probe, "_PENALTIES", (0.5, 1e6))
    draws = np.random.default_rng(0)
    x = draws.normal(3, [1, 5, 0.1, 2], size=(80, 4))
    y = x @ draws.normal(size=(4, 2)) + draws.normal(size=(80, 2))
    talks = [replace(TALK, id=f"talk {n}") for n in range(20)]
    fitted, scores = fit_layers(talks, [[rows, rows] for rows in np.split(x, 20)], y)
    folds = folds_of(talks, [4] * 20)

    z, stock = (x - x.mean(0)) / x.std(0), Ridge(0.5 * 4, fit_intercept=False)
    held_out = cross_val_predict(stock, z, y - y.mean(0), cv=PredefinedSplit(folds)) + y.mean(0)
    np.testing.assert_allclose(scores, np.split(held_out, 20), atol=1e-3)
    expected = stock.fit(z, y - y.mean(0)).predict(z) + y.mean(0)
    np.testing.assert_allclose(fitted(np.hstack([x, x])), expected, atol=1e-3)


def test_the_ranker_recovers_true_probabilities_and_treats_items_alike():
    draws = np.random.default_rng(0)
    evidence = draws.normal(size=(4000, 3, 2))
    top, last = (np.array([ITEMS.index(o[end]) for o in ORDERS]) for end in (0, -1))
    truth = softmax(1.5 * evidence[:, top, 0] - evidence[:, last, 1], axis=1)
    right = draws.multinomial(1, truth).astype(bool)
    ranker = fit_choice(ITEMS, ORDERS, zip(evidence, right, np.ones(4000), strict=True), penalty=1)
    assert np.abs(choose(ranker, evidence) - truth).mean() < 0.01

    swap = {FOOD: WATER, WATER: FOOD, FIREWOOD: FIREWOOD}
    swapped = [ORDERS.index(tuple(map(swap.get, order))) for order in ORDERS]
    np.testing.assert_allclose(
        choose(ranker, evidence[:, [1, 0, 2]])[:, swapped], choose(ranker, evidence)
    )


def test_two_known_places_give_the_third_away():
    assert RANKINGS[index_of((WATER, None, FOOD), RANKINGS)] == (WATER, FIREWOOD, FOOD)


def test_pooling_takes_the_turn_the_name_and_the_rest_of_its_clause():
    dialogue = Dialogue("x", (Turn(0, "my food is low, ok"),))
    lines = CAMPSITE.script(dialogue.turns)
    ends = [len(lines[0]), 2, 5, 10, 13, 17, 18, 21, 22]  # A: | my | food | is | low | , | ok | \n
    tokens = Tokens(tuple(range(9)), np.array([0] + [1] * 8), np.array(ends))
    (features,) = pool(dialogue, Traced(tokens, 7 * np.eye(9, dtype=np.float32)[None]))
    name, clause = features.mentions.reshape(2, 9)
    assert np.flatnonzero(features.means).tolist() == [2, 3, 4, 5, 6, 7, 8]
    assert (np.flatnonzero(name).tolist(), np.flatnonzero(clause).tolist()) == ([3], [4, 5, 6])
    assert features.last.tolist() == [[0] * 8 + [7]]


@pytest.mark.parametrize("turns", [1, 4])
def test_a_reading_uses_nothing_later(camp, turns):
    whole = read_states(camp.client, camp.reader, TALK)
    early = read_states(camp.client, camp.reader, replace(TALK, turns=TALK.turns[:turns]))
    for name in ("orders", "rankings", "intents"):
        chances = getattr(early, name)
        np.testing.assert_allclose(chances, getattr(whole, name)[:turns], atol=5e-3)
    assert np.abs(whole.rankings[-1] - whole.rankings[0]).max() > 0.1
    np.testing.assert_allclose(whole.rankings.sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize("text", ["?", "water", "🙂", "food food food", "A: water B: food"])
def test_any_turn_can_be_read(camp, text):
    states = read_states(camp.client, camp.reader, Dialogue("x", (Turn(0, text),)))
    assert all(np.isfinite(chances).all() for chances in (states.orders, states.rankings))
    assert np.isfinite(states.intents).all()
    assert states.intents_of(0)


def test_a_dialogue_longer_than_the_context_is_read_in_halves(camp, monkeypatch):
    (whole,) = features_of(camp.client, TALK, [1])
    tokens = len(camp.client.tokenise(CAMPSITE.script(TALK.turns)).lines)
    monkeypatch.setattr(Client, "ready", replace(camp.client.ready, max_tokens=tokens - 1))
    (halved,) = features_of(camp.client, TALK, [1])
    middle = len(TALK.turns) // 2
    (second,) = features_of(camp.client, replace(TALK, turns=TALK.turns[middle:]), [1])
    expected = np.vstack([whole.turns[:middle], second.turns])
    np.testing.assert_allclose(halved.turns, expected, atol=1e-4)
    assert halved.mentions.shape == whole.mentions.shape


def test_a_price_is_not_revealed_until_one_is_named(camp):
    bargain = made_up.load_dialogues("craigslist")[50]
    prices = read_dialogue(camp.client, bargain, [camp.prices])
    assert prices.named.tolist() == [False, True, True, True]
    np.testing.assert_allclose(prices.price[-1], bargain.prices, rtol=0.3)
    silent = read_dialogue(camp.client, replace(bargain, turns=bargain.turns[:1]), [camp.prices])
    np.testing.assert_allclose(silent.price, prices.price[:1], rtol=1e-2)


def test_shuffling_keeps_the_text_and_every_labels_count():
    dialogues = made_up.load_dialogues("negotiationtom")
    shuffled = with_shuffled_labels(dialogues)
    for labels in (
        lambda d: [sorted(turn.intents) for turn in d.turns],
        lambda d: [one.desires for one in d.rounds],
        lambda d: [d.priorities],
    ):
        before, after = ([repr(x) for d in own for x in labels(d)] for own in (dialogues, shuffled))
        assert before != after
        assert sorted(before) == sorted(after)
    assert [CAMPSITE.script(d.turns) for d in shuffled] == [
        CAMPSITE.script(d.turns) for d in dialogues
    ]
