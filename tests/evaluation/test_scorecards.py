from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, bootstrap
from sklearn.metrics import f1_score, r2_score

from tests import made_up
from tomviz.core.intervals import estimate
from tomviz.errors import TomvizError
from tomviz.evaluation import report
from tomviz.evaluation.methods import baselines, dials
from tomviz.evaluation.methods.dials import asked_for
from tomviz.evaluation.metrics import Scores, draws
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.result import Scorecard
from tomviz.evaluation.run import evaluate
from tomviz.evaluation.scorecard import scored, tallied
from tomviz.evaluation.task import Response
from tomviz.evaluation.tasks.casino import CASINO
from tomviz.evaluation.tasks.craigslist import CRAIGSLIST
from tomviz.evaluation.tasks.negotiationtom import NEGOTIATIONTOM
from tomviz.negotiation.agent.exchanges import Role
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Intent, Split
from tomviz.negotiation.probes.desires import index_of
from tomviz.negotiation.probes.intents import labels_of
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import MentalStates
from tomviz.negotiation.scenarios.builtin import CAMPSITE

FOOD, WATER, FIREWOOD = CAMPSITE.items
ORDERS, RANKINGS = CAMPSITE.orders, CAMPSITE.rankings
CAMPS = made_up.load_dialogues("negotiationtom")


def score(task, metric, test, read):
    return draws(tallied(task.tally_reading, test, read)[metric])


def oracle(dialogue):
    n = len(dialogue.turns)
    orders = np.eye(6)[[ORDERS.index(order) for order in dialogue.priorities]]
    rankings = np.zeros((n, 2, len(RANKINGS)))
    for one in dialogue.rounds:
        known = (own or seen for own, seen in zip(one.desires, one.beliefs[::-1], strict=True))
        rankings[one.turns - 1] = np.eye(13)[[index_of(ranking, RANKINGS) for ranking in known]]
    return MentalStates(np.tile(orders, (n, 1, 1)), rankings, labels_of([dialogue]).astype(float))


def guess(dialogue):
    rng, n = np.random.default_rng(len(dialogue.turns[0].text)), len(dialogue.turns)
    return MentalStates(
        rng.dirichlet([1] * 6, (n, 2)),
        rng.dirichlet([1] * 13, (n, 2)),
        rng.random((n, 9)) / 2,
    )


def test_the_labels_themselves_score_full_marks_on_negotiationtom(real_datasets):
    test = corpus.published("negotiationtom", Split.TEST)
    read = [oracle(dialogue) for dialogue in test]
    for task in (NEGOTIATIONTOM, CASINO):
        right, errors = (
            tallied(t, test, read) for t in (task.tally_reading, task.tally_confidence)
        )
        assert min(draws(tallies)[0] for tallies in right.values()) > 0.98
        assert max(draws(tallies)[0] for tallies in errors.values()) < 0.02
    desires = tallied(NEGOTIATIONTOM.tally_reading, test, read)["desire"]
    assert sum(tally.n for tally in desires) == 711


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
    found = score(NEGOTIATIONTOM, f"intent_{average}", paired, list(map(guess, paired)))
    assert found[0] == pytest.approx(f1_score(true, claimed, average=average, zero_division=0))


@pytest.mark.parametrize(("chance", "is_same"), [(0.6, True), (0.4, False)])
def test_the_two_intent_f1s_differ_only_by_intents_that_pass_the_threshold_yet_are_unlikely(
    chance, is_same
):
    read, items = [], []
    for dialogue in CAMPS:
        true = labels_of([dialogue])
        chances = np.where(true.cumsum(1) == 1, 0.9, chance) * true  # a turn's first one is sure
        read.append(replace(oracle(dialogue), intents=chances))
        case = NEGOTIATIONTOM.case_of(dialogue)
        said = zip(case.prompts, NEGOTIATIONTOM.say(dialogue, read[-1]), strict=True)
        items += NEGOTIATIONTOM.mark(case, {prompt.id: Response(text) for prompt, text in said})
    thresholded = 100 * score(NEGOTIATIONTOM, "intent_macro", CAMPS, read)[0]
    in_words = Scores.of(items).figures["intent_macro"].value
    assert (thresholded, in_words == pytest.approx(thresholded)) == (100, is_same)


def test_r_squared_and_its_interval_are_scikit_learns_and_scipys():
    bargains = made_up.load_dialogues("craigslist")
    truth = np.array([d.prices for d in bargains], float)
    read = truth + np.random.default_rng(0).normal(0, 900, truth.shape)
    found = estimate(score(CRAIGSLIST, "seller", bargains, list(map(Prices.flat, read))), 60)
    assert found.value == pytest.approx(r2_score(truth[:, 1], read[:, 1]))

    def stock(true, got):
        return 1 - ((true - got) ** 2).sum() / ((true - true.mean()) ** 2).sum()

    pair = (truth[:, 1], read[:, 1])
    interval = bootstrap(pair, stock, paired=True, method="percentile", rng=0).confidence_interval
    assert (found.low, found.high) == pytest.approx(tuple(interval), abs=0.02)


def test_a_gain_is_claimed_only_where_its_interval_excludes_zero():
    right, wrong = list(map(oracle, CAMPS)), list(map(guess, CAMPS))

    def verdict(own, baseline):
        probes = {"reader": own, "reader-shuffled": wrong}
        plain = {"majority": wrong, "words": baseline}
        tables = scored(CASINO, CAMPS, probes, plain, {}, CASINO.tally_confidence)
        return report.on_method(Scorecard(None, None, *tables), "both")

    assert "It beats" in verdict(right, wrong)
    assert "It can't be told from" in verdict(right, [wrong[0], *right[1:]])
    assert "It trails the best baseline without activations (TF-IDF" in verdict(wrong, right)


def test_a_scorecard_claims_no_certainty_where_all_dialogues_score_alike():
    right = list(map(oracle, CAMPS))
    wrong = [replace(own, orders=np.roll(own.orders, 1, -1)) for own in right]
    probes, plain = {"reader": right, "reader-shuffled": wrong}, {"words": right}
    card = Scorecard(None, None, *scored(CASINO, CAMPS, probes, plain, {}, lambda *_: {}))
    for method, hits in (("reader", len(CAMPS)), ("reader-shuffled", 0)):
        found = report.lookup(card, "both", method)
        wilson = binomtest(hits, len(CAMPS)).proportion_ci(0.95, "wilson")
        assert (found.low, found.high) == pytest.approx(wilson)
    tie, lead = (report.lookup(card, "both", "reader", o) for o in ("words", "reader-shuffled"))
    assert tie.low < tie.value == 0 < tie.high
    assert 0 < lead.low < lead.value == 1


def test_the_price_baselines_reach_their_known_figures(real_datasets):
    train, test = (corpus.published("craigslist", split) for split in (Split.VALID, Split.TEST))
    r_squared = {
        name: [score(CRAIGSLIST, s, test, list(map(read, test)))[0] for s in ("buyer", "seller")]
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
    assert asked_for(text) == item


def test_steering_figures_count_hits_and_pool_perplexity_by_token(made_up_datasets):
    texts = {"plain": "Hello", "steered": "I need {}", "random": "I need food", "prompted": "Hm"}
    rows = [
        (
            f"d{n}",
            f"desire:{item}",
            role,
            texts[role].format(item),
            10,
            20.0 if role == "steered" else 10.0,
        )
        for n in range(4)
        for item in CAMPSITE.items
        for role in list(Role)[1:]
    ] + [(f"d{n}", "desire", "plain", "Hello", 5, 5.0) for n in range(4)]
    replies = pd.DataFrame(rows, columns=["dialogue", "dial", "voice", "text", "tokens", "nats"])
    card = Scorecard(None, None, dials.steering_figures(dials.judge_replies(replies)))
    assert [report.lookup(card, "desires", v).value for v in texts] == pytest.approx(
        [0, 1, 1 / 3, 0]
    )
    assert report.lookup(card, "desire:water", "random").value == 0
    assert report.lookup(card, "desires_perplexity", "steered").value == pytest.approx(np.e)


@pytest.mark.parametrize("task", ["casino", "negotiationtom", "craigslist"])
def test_a_scorecard_has_every_layer_and_each_probe_beside_its_controls(trained, task, monkeypatch):
    monkeypatch.setattr(baselines, "_WIDTH", 30)
    card = evaluate(EvalRequest(task, trained.worker.spec, by_layer=True), trained.worker)
    metric = card.figures["metric"][0]
    by_layer = card.figures.dropna(subset="layer").query("metric == @metric")
    assert by_layer.groupby("method")["layer"].agg(list).to_dict() == {
        "paper": [0, 1, 2, 3],
        "paper-shuffled": [0, 1, 2, 3],
    }
    for probe in ("reader", "paper"):
        for other in (f"{probe}-shuffled", report.best_baseline(card, metric)):
            own, theirs = (report.lookup(card, metric, name).value for name in (probe, other))
            assert report.lookup(card, metric, probe, other).value == pytest.approx(own - theirs)


def test_scoring_on_training_dialogues_is_refused(trained):
    with pytest.raises(TomvizError, match="used in training"):
        evaluate(EvalRequest("casino", trained.worker.spec, split=Split.VALID), trained.worker)
