"""A few turns of talk and then one offer, in play and as it is scored."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests import made_up
from tests.negotiation.games import SEED
from tests.ui.negotiation import only_the_tiny_model, tiny  # noqa: F401
from tests.ui.pages import said_by, text_of, visit
from tomviz import api
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import dealt
from tomviz.negotiation.agent.chat_files import export_chat, game_in, game_link, import_chat
from tomviz.negotiation.agent.exchanges import Act, Controls, Insight, Kind
from tomviz.negotiation.agent.strategy import best_ultimatum
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.steering import SteeringSettings
from tomviz.negotiation.tournament import run as tournament
from tomviz.negotiation.ultimatum import people, report
from tomviz.negotiation.ultimatum.run import belief_about, people_by_dataset
from tomviz.store.catalogue import find
from tomviz.store.result import Result

SHORT = dealt(SEED, CAMPSITE, short=True)
DEALERS = [
    ("1 0 2 1 2 4", "1 6 2 2 2 0", "YOU: need balls <eos> THEM: hello <eos> YOU: spare books"),
    ("3 2 1 4 1 0", "3 1 1 0 1 7", "THEM: hello <eos> YOU: need hats <eos> THEM: i take 2 books"),
    ("1 2 4 2 1 0", "1 4 4 1 1 2", "THEM: give me the ball <eos> YOU: need books"),
]
"""The player's counts and values, the partner's, and the talk. The last opens with an offer."""


@pytest.fixture
def made_up_people(made_up_datasets, tmp_path, monkeypatch):
    lines = (
        f"<input> {own} </input> <dialogue> {talk} <eos> YOU: <selection> </dialogue> "
        f"<output> </output> <partner_input> {other} </partner_input>\n"
        for own, other, talk in DEALERS
    )
    (tmp_path / "test.txt").write_text("".join(lines))
    monkeypatch.setattr(people, "intact_folder", lambda _: tmp_path)
    monkeypatch.setattr(tournament, "load_dialogues", made_up.load_dialogues)


def test_the_best_ultimatum_is_that_of_a_search_through_every_offer():
    draws = np.random.default_rng(0)
    for _ in range(200):
        gains, other = draws.integers(-2, 6, 12), draws.integers(0, 9, (4, 12))
        belief = draws.multinomial(8, [0.25] * 4) / 8
        users = list(zip(belief, other.tolist(), strict=True))
        merits = [
            (
                sum(chance * gain for chance, points in users if points[at] >= max(points) / 2),
                sum(chance * points[at] for chance, points in users),
            )
            for at, gain in enumerate(gains)
        ]
        assert merits[best_ultimatum(gains, other, belief)] == max(merits)


def test_it_never_asks_what_you_need_most_once_you_have_said(play):
    chat = play("need firewood", "spare food", chat=SHORT)
    assert [act.asks for act in chat.acts] == ["least", None]


def test_it_listens_for_three_turns_and_then_makes_one_offer_that_stands(play):
    chat = play("me all each", "need firewood", chat=SHORT)
    assert (chat.turns_left, chat.on_the_table) == (1, None)
    offered = play("spare food", chat=chat)
    assert offered.points_for(offered.on_the_table) >= 18
    assert offered.on_the_table.counts[::2] == (0, 3)
    argued = play("me all each", "me 9 food", "need food", "ask offer", chat=offered)
    assert (argued.on_the_table, argued.ending) == (offered.on_the_table, None)
    assert len({act.takes for act in argued.offers}) == 1


def test_its_offer_is_taken_or_left_and_can_be_asked_for_early(play):
    offered = play("ask offer", chat=SHORT)
    table, taken, left = offered.on_the_table, play("yes", chat=offered), play("no", chat=offered)
    assert taken.ending == offered.after_offer(table, Controls()).ending
    assert (taken.ending.user_takes, left.ending.user_takes, left.points) == (table, None, (5, 5))
    assert play("maybe", chat=offered).ending is play("deal", chat=SHORT).ending is None
    for chat in (SHORT, offered):
        with pytest.raises(TomvizError, match="only the agent makes an offer"):
            chat.after_offer(Share((0, 0, 0)), Controls())


def test_its_offer_follows_what_it_reads_or_is_pinned_to_believe(play):
    def offer(pin):
        controls = Controls(SteeringSettings(belief=pin))
        chat = play("need firewood, spare food, ask offer", chat=SHORT, controls=controls)
        return chat.points_for(chat.on_the_table), chat.on_the_table

    assert offer(None)[0] >= 18
    assert offer("food")[1].counts[0] > offer(None)[1].counts[0]


def test_a_saved_or_linked_short_game_goes_on_as_one(play):
    chat = play("hello", "need water (80%)", chat=SHORT)
    for opened in (import_chat(export_chat(chat, "tiny")), game_in(game_link(chat))):
        assert (opened, opened.turns_left, opened.talks[1].heard.confidence) == (chat, 1, 0.8)
        assert play("chat", chat=opened).on_the_table == play("chat", chat=chat).on_the_table


def test_python_plays_it_to_both_endings(trained, monkeypatch):
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: trained.worker)
    chat = api.Model(trained.worker.spec.name).chat(short=True)
    assert (chat.confidence, "take it or leave it" in chat.briefing) == (None, True)
    for turn in ("hello", "need water", "chat (70%)"):
        assert chat.offer is None
        chat.say(turn)
    assert chat.confidence == 0.7
    chat.say("deal")
    assert chat.outcome["deal"] == chat.offer is not None
    chat.correct("I refused")
    assert chat.outcome == {"deal": None, "points": {"user": 5, "agent": 5}}


def test_a_persons_talk_stops_before_any_offer_and_after_their_third_turn():
    def talks(*said):
        turns = tuple(Turn(at % 2, text) for at, text in enumerate(said))
        dialogue = Dialogue("x", turns, priorities=CAMPSITE.orders[:2])
        return [[(t.speaker, t.text) for t in one.talk] for one in people.campers([dialogue])]

    assert talks("I have 2 dogs", "I need food", "You take the food", "No") == [
        [(0, "I have 2 dogs")],
        [(1, "I have 2 dogs"), (0, "I need food")],
    ]
    assert list(map(len, talks(*"abcdefghij"))) == [5, 6]
    assert talks("2 water for me?", "No") == []


@pytest.mark.usefixtures("made_up_people")
def test_a_dealer_has_their_own_counts_and_values_and_words_make_those_likelier():
    first, second = people.dealers()
    assert [issue.units for issue in second.scenario.issues] == [3, 1, 1]
    assert (second.values.tolist(), second.rivals.tolist()) == ([2, 4, 0], [[1, 0, 7]])
    assert second.talk == (Turn(1, "hello"), Turn(0, "need hats"))
    said = [Act(Kind.TELL, needs=("balls",), spares=("books",))]
    truth, words, off, wrong = (
        belief_about(first, said, None, own) @ first.possible
        for own in (Insight.TRUTH, Insight.WORDS, Insight.OFF, Insight.WRONG)
    )
    assert truth.tolist() == [0, 1, 4]
    assert words[2] > off[2] > wrong[2]
    assert off == pytest.approx(first.possible.mean(0))


def most_that_can_be_kept(person):
    """From one whose values are known, on average over the agent's own."""
    units = np.array([issue.units for issue in person.scenario.issues])
    splits = map(np.array, product(*(range(n + 1) for n in units)))
    taken = [gets for gets in splits if gets @ person.values >= units @ person.values / 2]
    return np.mean([max((units - gets) @ own for gets in taken) for own in person.rivals])


@pytest.mark.usefixtures("made_up_people", "tiny")
def test_the_job_makes_each_person_an_offer_five_ways(camp, tomviz, model, monkeypatch):
    assert "tomviz ultimatum --model" in text_of(visit("tournament").info)
    printed = json.loads(tomviz("ultimatum", "--people", 3, *model, "--json")[1])
    result = find(Result, name=printed["id"])
    assert result.manifest.parts == (camp.negotiator.id, camp.reader.id)
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: camp.worker)
    assert api.Model(model[1]).ultimatum(3).id == result.id

    by_dataset = report.points_of(result)
    for points, own in zip(by_dataset.values(), people_by_dataset(3).values(), strict=True):
        assert set(points) == set(Insight)
        expected = {person.name: most_that_can_be_kept(person) for person in own}
        assert points["truth"].to_dict() == pytest.approx(expected)
        assert points.le(points["truth"], axis=0).all(axis=None)
    dealers = by_dataset["Deal or No Deal"]
    assert dealers["on"].equals(dealers["words"]), "it has no probes for that scenario"
    assert result.offers.query("insight == 'truth'")["taken"].eq(1).all()
    assert "On the talk of 2 people in Deal or No Deal" in said_by(visit("tournament"))


def test_the_share_of_the_truths_gain_is_a_ratio_of_sums():
    points = pd.DataFrame({"off": [1, 5, 3, 2], "on": [2, 7, 3, 3], "truth": [5, 9, 5, 8]})
    share = report.share_of_truth(points)
    assert share.low <= share.value == pytest.approx(4 / 16) and share.value <= share.high


@pytest.mark.usefixtures("real_datasets")
def test_each_published_dealer_has_values_that_the_game_allows():
    dealers = list(people.dealers())
    assert len(dealers) > 100
    assert all((one.possible == one.values).all(1).sum() == 1 for one in dealers)
