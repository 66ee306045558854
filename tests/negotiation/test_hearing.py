"""From the model's label to an act, and from a model to its label."""

import random
from dataclasses import replace
from functools import partial

import pytest
import safetensors.torch
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import answered
from tests.negotiation.games import as_label, heard
from tests.reference import Reference, with_lora
from tomviz import api
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec, Reply
from tomviz.errors import MissingError
from tomviz.negotiation.agent import ears
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing import Label, Standing
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined

OFFERED = Standing(Act(Kind.OFFER, (3, 2, 0)), (0, 1, 3))
SCENARIOS = [CAMPSITE, defined(EXAMPLE), defined('name = "x"\n[issues]\npens = 12\npen lids = 2')]
SCENES = [Scene(CAMPSITE, None, "Hello!", f"I have {n} dogs") for n in range(14)]

after_an_offer = partial(heard, standing=OFFERED)


@pytest.mark.parametrize(
    ("label", "takes"),
    [
        ("me 2 water, you rest", (0, 2, 0)),
        ("you 2 food, me rest", (1, 3, 3)),
        ("me 1 food rest", (1, 3, 3)),
        ("you all food, me all firewood", (0, None, 3)),
        ("me 2 firewood", (None, None, 2)),
        ("me 0 food", (0, None, None)),
        ("me 1 each", (1, 1, 1)),
        ("me all water 1 each", (1, 3, 1)),
        ("me 2 food 2 water", (2, 2, 0)),
        ("you 2 food 2 water", (1, 1, 3)),
        ("me 1 food 1 water", (1, 1, None)),
        ("me more 1 water", (None, 2, None)),
        ("you more 1 firewood, me more 1 food", (1, None, 2)),
        ("me more 2 food more 2 water", (2, 3, None)),
        ("no, me 1 wood 1 watr.", (None, 1, 1)),
    ],
)
def test_an_offer_is_heard_as_what_the_speaker_takes(label, takes):
    assert after_an_offer(label) == Act(Kind.OFFER, takes)


def test_any_split_is_heard_as_itself_however_it_is_put():
    draws = random.Random(0)
    for scenario in SCENARIOS * 100:
        units = [issue.units for issue in scenario.issues]
        table, takes = (tuple(draws.randint(0, n) for n in units) for _ in range(2))
        clauses, changes = [], []
        for item, whole, was, own in zip(scenario.items, units, table, takes, strict=True):
            mine, yours = (f"{'all' if n == whole else n} {item}" for n in (own, whole - own))
            clauses += draws.choice([[f"me {mine}"], [f"you {yours}", f"me {mine}"]])
            changes += [f"{'me' if own > was else 'you'} more {abs(own - was)} {item}"]
        kept = " ".join(f"{n} {item}" for n, item in zip(takes, scenario.items, strict=True) if n)
        left = as_label([whole - own for whole, own in zip(units, takes, strict=True)], scenario)
        shuffled = ", ".join(draws.sample(clauses, len(clauses)))
        for label in (shuffled, ", ".join(changes), f"me {kept}, you rest", f"you {left}"):
            expected = Act(Kind.ACCEPT, sure=False) if takes == table else Act(Kind.OFFER, takes)
            assert heard(label, scenario, Standing(table=table)) == expected, label


@pytest.mark.parametrize(
    "label",
    ["me 40 water", "me 2 food, you 2 food", "me half food", "me more 1 firewood", "me 4 each"],
)
def test_more_than_there_is_or_a_part_of_a_unit_is_impossible(label):
    assert after_an_offer(label) == Act(Kind.IMPOSSIBLE)


@pytest.mark.parametrize(
    "label", ["who 2 water", "me 1 water, you 1 water", "me 2 water (40%)", "me 1 tent 1 food"]
)
def test_an_offer_that_is_faint_or_has_no_owner_units_left_over_or_an_unknown_item_is_unsure(label):
    assert (heard(label).kind, heard(label).sure) == (Kind.OFFER, False)


WORDS = "me you who pay rest each all half more less 0 1 3 9 food water wood need ask deal no , ,"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join))
def test_no_jumble_of_words_is_heard_as_more_than_there_is(label):
    assert set(after_an_offer(label).takes or ()) <= {None, 0, 1, 2, 3}


@pytest.mark.parametrize(
    ("label", "standing", "act"),
    [
        ("pay 180", Standing(), Act(Kind.OFFER, (180,))),
        ("pay less 30", Standing(), Act(Kind.OFFER, (220,))),
        ("pay less 30", Standing(table=(240,)), Act(Kind.OFFER, (210,))),
        ("pay more 15", Standing(table=(240,), bid=150), Act(Kind.OFFER, (165,))),
        ("pay less 15%", Standing(table=(240,)), Act(Kind.OFFER, (204,))),
        ("pay less 100%", Standing(), Act(Kind.IMPOSSIBLE)),
        ("pay middle", Standing(table=(240,), bid=150), Act(Kind.OFFER, (195,))),
        ("pay middle", Standing(table=(240,)), Act(Kind.CHAT, sure=False)),
        ("pay more 15", Standing(), Act(Kind.CHAT, sure=False)),
        ("pay 0", Standing(), Act(Kind.IMPOSSIBLE)),
        ("pay less 300", Standing(), Act(Kind.IMPOSSIBLE)),
        ("pay 999999999", Standing(), Act(Kind.IMPOSSIBLE)),
    ],
)
def test_a_price_counts_from_the_listing_the_table_or_the_last_bid(label, standing, act):
    assert heard(label, BARGAIN, standing) == act


@pytest.mark.parametrize(
    ("label", "act"),
    [
        ("hello", Act(Kind.GREET)),
        ("chat, rude", Act(Kind.CHAT, rude=True)),
        ("need wood, spare food", Act(Kind.TELL, needs=("firewood",), spares=("food",))),
        ("need tents", Act(Kind.CHAT)),
        ("ask other, ask why water", Act(Kind.ASK, asks=Topic.WHY, about="water")),
        ("no, need food", Act(Kind.REFUSE, needs=("food",))),
        ("no, me 1 water 3 firewood", Act(Kind.REFUSE)),
        ("no, bye", Act(Kind.LEAVE)),
        ("me 2 tents", Act(Kind.CHAT, sure=False)),
        ("", Act(Kind.CHAT)),
    ],
)
def test_what_a_turn_does_follows_from_its_label(label, act):
    assert after_an_offer(label) == act


def test_parse_offer_gives_the_items_that_are_settled():
    assert api.parse_offer("me 2 water, you rest") == {"food": 0, "water": 2, "firewood": 0}
    assert api.parse_offer("you 1 food") == {"food": 2}
    assert api.parse_offer("pay 90", scenario="bargain") == {"price": 90}
    assert [api.parse_offer(text) for text in ("hello", "me 7 water")] == [None, None]


@pytest.mark.usefixtures("real_ears")
def test_a_labels_confidence_is_pefts_probability_to_the_calibrated_power(camp, monkeypatch):
    monkeypatch.setattr(ears, "_LIKELIEST", replace(ears._LIKELIEST, max_tokens=1, complete=""))
    hearing = Ears(lambda: camp.client, camp.negotiator.weights, 0.5)
    assert hearing.labels(SCENES[:1])[0].confidence == 0, "it was cut short"

    monkeypatch.setattr(ears, "_LIKELIEST", replace(ears._LIKELIEST, complete="^"))
    reference = Reference(camp.worker.spec.name)
    with_lora(reference, safetensors.torch.load_file(camp.negotiator.weights))
    sent = answered(monkeypatch, "generate")
    for scene, label in zip(SCENES, hearing.labels(SCENES), strict=True):
        logprobs = reference.steered(camp.client.tokenise(scene.to_hear).ids, {}, 0)[-1]
        assert label.confidence == pytest.approx(float(logprobs[3:].max().exp()) ** 0.5, rel=5e-3)
    assert [len(request.branches) for request in sent] == [12, 2]


@pytest.mark.usefixtures("real_ears")
def test_only_an_untaught_model_borrows_ears_and_only_once_it_listens(camp, monkeypatch):
    def lend(spec):
        lent.append(spec)
        return camp.client

    own, lent = camp.negotiator, []
    model = replace(own.manifest.model, name=DEFAULT_MODEL, revision="other")
    default = replace(own, manifest=replace(own.manifest, model=model, calibration=2))
    monkeypatch.setattr(Client, "generate", lambda *_: [Reply("hello.", True, (), (0.0,))])
    assert Ears.of(camp.client, [default, own], lend).labels(SCENES[:1]) == [Label("hello.")]
    borrowed = Ears.of(camp.client, [default], lend)
    assert (lent, borrowed.calibration) == ([], 2)
    borrowed.labels(SCENES[:1])
    assert lent == [ModelSpec()]
    with pytest.raises(MissingError, match="tomviz train negotiator"):
        Ears.of(None, [own], lend)
