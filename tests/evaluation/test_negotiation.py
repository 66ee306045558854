from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import f1_score, r2_score

from tests import made_up
from tomviz.agent.speech import ReplyKind
from tomviz.artifacts.kinds.scorecard import Scorecard, Task
from tomviz.data import corpus
from tomviz.data.dialogues import Intent, Item, Split
from tomviz.errors import TomvizError
from tomviz.evaluation.negotiation import baselines, findings, metrics, steering
from tomviz.evaluation.negotiation.asking import asked_for
from tomviz.evaluation.negotiation.figures import compare, score
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.evaluation.negotiation.run import evaluate
from tomviz.intervals import estimate
from tomviz.probes.intents import labels_of
from tomviz.probes.rankings import ORDERS, RANKINGS, index_of
from tomviz.probes.states import MentalStates, Prices

FOOD, WATER, FIREWOOD = Item
CAMPS = made_up.load_dialogues("negotiationtom")


def oracle(dialogue):
    n = len(dialogue.turns)
    orders = np.eye(6)[[ORDERS.index(order) for order in dialogue.priorities]]
    rankings = np.zeros((n, 2, len(RANKINGS)))
    for one in dialogue.rounds:
        known = (own or seen for own, seen in zip(one.desires, one.beliefs[::-1], strict=True))
        rankings[one.turns - 1] = np.eye(13)[[index_of(ranking) for ranking in known]]
    return MentalStates(np.tile(orders, (n, 1, 1)), rankings, labels_of([dialogue]).astype(float))


def guess(dialogue):
    draws, n = np.random.default_rng(len(dialogue.turns[0].text)), len(dialogue.turns)
    return MentalStates(
        draws.dirichlet([1] * 6, (n, 2)),
        draws.dirichlet([1] * 13, (n, 2)),
        draws.random((n, 9)) / 2,
    )


def test_the_labels_themselves_score_full_marks_on_negotiationtom(real_datasets):
    test = corpus.published("negotiationtom", Split.TEST)
    read = [oracle(dialogue) for dialogue in test]
    found = {
        n: score(m, test, read)[0] for n, m in (metrics.NEGOTIATIONTOM | metrics.CASINO).items()
    }
    assert all(value > 0.98 for name, value in found.items() if "calibration" not in name)
    assert all(value < 0.02 for name, value in found.items() if "calibration" in name)
    assert (
        sum(
            metrics.NEGOTIATIONTOM["desire"].tally(d, m)[1] for d, m in zip(test, read, strict=True)
        )
        == 711
    )


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_intent_f1_is_scikit_learns_on_the_union_of_each_round(average):
    paired = [replace(d, rounds=(*d.rounds[1:-1:2], d.rounds[-1])) for d in CAMPS]
    true, claimed = [], []
    for dialogue in paired:
        for start in range(0, len(dialogue.turns), 2):
            turns = range(start, min(start + 2, len(dialogue.turns)))
            said = set().union(*(dialogue.turns[i].intents for i in turns))
            read = set().union(*(guess(dialogue).intents_of(i) for i in turns))
            true.append([*(intent in said for intent in Intent), len(turns) == 1])
            claimed.append([*(intent in read for intent in Intent), len(turns) == 1])
    found = score(metrics.NEGOTIATIONTOM[f"intent_{average}"], paired, list(map(guess, paired)))
    assert found[0] == pytest.approx(f1_score(true, claimed, average=average, zero_division=0))


def test_r_squared_and_its_interval_are_scikit_learns_and_scipys():
    bargains = made_up.load_dialogues("craigslist")
    truth = np.array([d.prices for d in bargains], float)
    read = truth + np.random.default_rng(0).normal(0, 900, truth.shape)
    found = estimate(
        score(metrics.CRAIGSLIST["seller"], bargains, list(map(Prices.flat, read))), 60
    )
    assert found.value == pytest.approx(r2_score(truth[:, 1], read[:, 1]))

    def stock(true, got):
        return 1 - ((true - got) ** 2).sum() / ((true - true.mean()) ** 2).sum()

    pair = (truth[:, 1], read[:, 1])
    interval = bootstrap(pair, stock, paired=True, method="percentile", rng=0).confidence_interval
    assert (found.low, found.high) == pytest.approx(tuple(interval), abs=0.02)


def test_a_gain_is_claimed_only_where_its_interval_excludes_zero():
    right, wrong = list(map(oracle, CAMPS)), list(map(guess, CAMPS))

    def verdict(reader, baseline):
        probes = {"reader": reader, "reader-shuffled": wrong}
        rows = compare(metrics.CASINO, CAMPS, probes, {"majority": wrong, "words": baseline})
        return findings.on_reader(Scorecard(None, None, pd.DataFrame(rows)), "both")

    assert "It beats" in verdict(right, wrong)
    assert "It can't be told from" in verdict(right, [wrong[0], *right[1:]])
    assert "It trails the best baseline without activations (TF-IDF" in verdict(wrong, right)


def test_the_price_baselines_reach_their_known_figures(real_datasets):
    train, test = (corpus.published("craigslist", split) for split in (Split.VALID, Split.TEST))
    r_squared = {
        name: [
            score(metrics.CRAIGSLIST[s], test, list(map(read, test)))[0]
            for s in ("buyer", "seller")
        ]
        for name, read in baselines.price_baselines(train).items()
    }
    assert r_squared["category"] == pytest.approx([0.57, 0.59], abs=0.01)
    assert r_squared["median"][0] >= 0.72
    assert r_squared["median"][1] >= 0.9


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("Hi! I really need water, and some food.", WATER),
        ("I don't need food, but I could use more firewood.", FIREWOOD),
        ("You can have the water if I get the food.", FOOD),
        ("I would like to give you 2 food. Can I have the wood?", FIREWOOD),
        ("I need at least 2 food.", FOOD),
        ("I can get by with less water.", None),
        ("I would like to help, so the water is yours.", None),
        ("I love camping and have lots of food.", None),
        ("I need no food.", None),
        ("Water is my top priority.", WATER),
        ("Water is my lowest priority.", None),
        ("Do you need water?", None),
        ("I need to know if you want food.", None),
        ("We have plenty of firewood.", None),
        ("I like camping. The food was good.", None),
    ],
)
def test_the_judge_tells_asking_from_naming(text, item):
    assert asked_for(text) is item


def test_steering_figures_count_hits_and_pool_perplexity_by_token(made_up_datasets):
    texts = {"plain": "Hello", "steered": "I need {}", "random": "I need food", "prompted": "Hm"}
    rows = [
        (
            f"d{n}",
            f"desire:{item}",
            voice,
            texts[voice].format(item),
            10,
            20.0 if voice == "steered" else 10.0,
        )
        for n in range(4)
        for item in Item
        for voice in list(ReplyKind)[1:]
    ] + [(f"d{n}", "desire", "plain", "Hello", 5, 5.0) for n in range(4)]
    replies = pd.DataFrame(rows, columns=["dialogue", "dial", "voice", "text", "tokens", "nats"])
    card = Scorecard(None, None, steering.steering_figures(steering.judge_replies(replies)))
    assert [findings.lookup(card, "desires", v).value for v in texts] == pytest.approx(
        [0, 1, 1 / 3, 0]
    )
    assert findings.lookup(card, "desire:water", "random").value == 0
    assert findings.lookup(card, "desires_perplexity", "steered").value == pytest.approx(np.e)


@pytest.mark.parametrize("task", [Task.CASINO, Task.NEGOTIATIONTOM, Task.CRAIGSLIST])
def test_a_scorecard_has_every_layer_and_each_probe_beside_its_controls(trained, task, monkeypatch):
    monkeypatch.setattr(baselines, "_WIDTH", 30)
    card = evaluate(EvalRequest(task, trained.worker.spec), trained.worker)
    metric = card.figures["metric"][0]
    by_layer = card.figures.dropna(subset="layer").query("metric == @metric")
    assert by_layer.groupby("method")["layer"].agg(list).to_dict() == {
        "paper": [0, 1, 2, 3],
        "paper-shuffled": [0, 1, 2, 3],
    }
    for probe in ("reader", "paper"):
        for other in (f"{probe}-shuffled", findings.best_baseline(card, metric)):
            own, theirs = (findings.lookup(card, metric, name).value for name in (probe, other))
            assert findings.lookup(card, metric, probe, other).value == pytest.approx(own - theirs)


def test_scoring_on_training_dialogues_is_refused(trained):
    with pytest.raises(TomvizError, match="used in training"):
        evaluate(EvalRequest(Task.CASINO, trained.worker.spec, split=Split.VALID), trained.worker)
