"""The built-in negotiations are complete, balanced and consistent with their own labels."""

import re
from collections import Counter
from itertools import permutations, product

import pytest

from tomviz.negotiation.dialogues.dialogue import Intent, Round, Split
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.dialogues.transcripts import parse_transcripts
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE

ALL = load_dialogues("builtin")
CAMPSITES = [dialogue for dialogue in ALL if dialogue.scenario == CAMPSITE]
BARGAINS = [dialogue for dialogue in ALL if dialogue.scenario == BARGAIN]


def test_they_are_numbered_and_never_trained_on():
    assert (len(CAMPSITES), len(BARGAINS)) == (24, 3)
    assert [dialogue.id for dialogue in ALL] == [f"builtin-{n:02}" for n in range(1, 28)]
    assert {dialogue.split for dialogue in ALL} == {Split.TEST}


def test_every_order_is_as_common_and_every_pair_of_top_items_occurs():
    orders = Counter(order for dialogue in CAMPSITES for order in dialogue.priorities)
    assert orders == dict.fromkeys(permutations(CAMPSITE.items), 8)
    tops = {tuple(order[0] for order in dialogue.priorities) for dialogue in CAMPSITES}
    assert tops == set(product(CAMPSITE.items, repeat=2))


def test_every_intent_occurs():
    assert {i for d in CAMPSITES for turn in d.turns for i in turn.intents} == set(Intent)


@pytest.mark.parametrize("dialogue", CAMPSITES, ids=lambda dialogue: dialogue.id)
def test_every_turn_is_labelled(dialogue):
    assert 8 <= len(dialogue.turns) <= 12
    for number, (turn, round_) in enumerate(zip(dialogue.turns, dialogue.rounds, strict=True), 1):
        assert turn.intents
        assert turn.intents == {Intent.NO_INTENTION} or Intent.NO_INTENTION not in turn.intents
        assert (round_.turns, round_.beliefs) == (number, round_.desires[::-1])
        for ranking in round_.desires:
            known = [item for item in ranking if item]
            assert len(ranking) == 3
            assert len(set(known)) == len(known) != 2


def test_a_revelation_holds_from_its_turn_on():
    firewood, water = ("firewood", None, None), ("water", None, None)
    assert ALL[0].rounds[:3] == (
        Round(
            1,
            (CAMPSITE.unrevealed, CAMPSITE.unrevealed),
            (CAMPSITE.unrevealed, CAMPSITE.unrevealed),
        ),
        Round(2, (CAMPSITE.unrevealed, firewood), (firewood, CAMPSITE.unrevealed)),
        Round(3, (water, firewood), (firewood, water)),
    )


def test_only_the_bluff_ends_at_odds_with_the_truth():
    misleading = {
        dialogue.id
        for dialogue in CAMPSITES
        for ranking, order in zip(dialogue.rounds[-1].desires, dialogue.priorities, strict=True)
        if any(said not in (None, true) for said, true in zip(ranking, order, strict=True))
    }
    assert misleading == {"builtin-12"}


def test_a_buyer_aims_below_the_seller():
    assert [dialogue.category for dialogue in BARGAINS] == ["bike", "furniture", "car"]
    assert all(0 < dialogue.prices[0] < dialogue.prices[1] for dialogue in BARGAINS)


def test_each_can_be_pasted_back_in():
    for dialogue in ALL:
        lines = (f"{dialogue.speakers[turn.speaker]}: {turn.text}" for turn in dialogue.turns)
        (pasted,) = parse_transcripts("\n".join(lines))
        assert pasted.speakers == dialogue.speakers
        assert [turn.text for turn in pasted.turns] == [turn.text for turn in dialogue.turns]


def test_no_sentence_is_a_published_one(real_datasets):
    def sentences(dialogues):
        texts = (turn.text.lower() for dialogue in dialogues for turn in dialogue.turns)
        pieces = (re.findall(r"[\w']+", s) for text in texts for s in re.split(r"[.!?]", text))
        return {" ".join(words) for words in pieces if len(words) > 4}  # "Hi there" is anyone's

    published = load_dialogues("casino") + load_dialogues("craigslist")
    assert sentences(ALL) & sentences(published) == set()
