import re
from dataclasses import replace

import pytest

from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.builtin import examples_of
from tomviz.negotiation.parts.run import Trainable, dialogues_for
from tomviz.negotiation.scenarios.builtin import CAMPSITE, PUBLISHED
from tomviz.negotiation.scenarios.definitions import scenario_checksum
from tomviz.negotiation.scenarios.scenario import (
    Issue,
    Payoffs,
    Scenario,
    items_in,
    numbers_in,
    quantity_before,
)

JOB = Scenario("job", "An offer.", (Issue("share", 9), Issue("free day", 20)), Payoffs((2, 1)))


def test_mentions_find_items_quantities_and_prices_as_people_write_them():
    found = items_in("WOOD, fire wood, Waters and seafood; no woodland, but food", CAMPSITE)
    assert [mention.what for mention in found] == ["firewood", "firewood", "water", "food"]
    texts = ("All of the water", "2 packages of fire wood", "no extra food", "12 food", "the food")
    assert [quantity_before(text, "food", CAMPSITE) for text in texts] == [3, 2, 0, None, None]
    prices = numbers_in("$1,200.50, or 3.5k. Not 0 or 900$; call 5551234567890")
    assert [mention.what for mention in prices] == [1200.5, 3500, 900]


def test_quantities_follow_an_items_own_units():
    texts = ("all the free days", "12 free days", "five more free days", "21 free days")
    assert [quantity_before(text, "free day", JOB) for text in texts] == [20, 12, 5, None]


@pytest.mark.parametrize(("items", "rankings"), [(2, 3), (3, 13), (4, 45)])
def test_each_ranking_that_a_talk_can_reveal_is_listed_once(items, rankings):
    issues = tuple(Issue(letter, 1) for letter in "abcd"[:items])
    scenario = replace(JOB, issues=issues, payoffs=Payoffs((1,) * items))
    assert len(set(scenario.rankings)) == len(scenario.rankings) == rankings


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "Job/1"}, "lower-case words"),
        ({"issues": JOB.issues[:1] * 2}, "different items"),
        ({"payoffs": Payoffs((1,))}, "as many worths"),
        ({"issues": (Issue("a", 0), Issue("b", 1))}, "one unit"),
        ({"issues": (Issue("a", 999), Issue("b", 999))}, "fewer units"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused(change, cause):
    with pytest.raises(TomvizError, match=cause):
        replace(JOB, **change)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({}, "no 'turn'"),
        ({"turn": [{"text": " "}]}, "some text"),
        ({"turn": [{"text": "Hi", "intents": ["sing"]}]}, "sing"),
        ({"turn": [{"text": "Hi"}], "priorities": ["car > share"] * 2}, "'free day > share'"),
    ],
)
def test_a_bad_example_is_named(record, cause):
    with pytest.raises(TomvizError, match=f"example 1 of the job scenario.*{re.escape(cause)}"):
        examples_of(replace(JOB, examples=[record]))


def test_training_says_what_the_examples_lack():
    unlabelled = replace(JOB, examples=[{"turn": [{"text": "A share, please."}]}] * 30)
    with pytest.raises(TomvizError, match=r"priorities and intents.*has 0"):
        dialogues_for(Trainable.PROBES, scenario=unlabelled)


def test_only_the_released_scenarios_stay_out_of_ids():
    assert list(map(scenario_checksum, PUBLISHED)) == ["530fff7ce4f6ae04", "56e12258db2938a2"]
    assert scenario_checksum(replace(CAMPSITE, heading="Two hikers."))
