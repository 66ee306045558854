"""The API computes on a model what the commands and the pages do."""

import json

import numpy as np
import pytest
from scipy.special import expit

from tests import made_up
from tests.engine.test_service import completion, scripted_service
from tests.negotiation.test_tournament import PEOPLE
from tomviz import api
from tomviz.concepts.activations import ANY_PROMPT
from tomviz.negotiation.tournament import run as tournament

PAIRS = [
    (f"It might {own}.", f"It will {own}.")
    for own in ["rain", "snow", "work", "help", "hurt", "last"]
]


@pytest.fixture
def tiny(decoded, model, monkeypatch):
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: decoded.worker)
    return api.Model(model[1])


@pytest.fixture
def printed(tomviz, model):
    return lambda *arguments: json.loads(tomviz(*arguments, *model, "--json")[1])


@pytest.fixture
def talk(tmp_path):
    (path := tmp_path / "talk.txt").write_text("Ana: I need water most.\nBo: And I need food.")
    return path


def test_training_makes_the_commands_part_and_an_adapter_that_a_chat_takes(tiny, printed, camp):
    assert tiny.train("Agent")["agent"].id == camp.agent.id
    question, answer = "What does the agent want most?", "The agent wants a nap."
    own = tiny.train("adapter", question=question, answer=answer, steps=2)["own"]
    options = ("--question", question, "--answer", answer, "--steps", 2)
    assert (own.id, own.request["steps"]) == (printed("train", "adapter", *options)["id"], 2)
    assert set(tiny.chat().say("Hello.", own=own.id)) == {"plain", "steered", "random"}


def test_an_evaluation_and_a_tournament_are_the_commands(tiny, printed, monkeypatch):
    scored = tiny.evaluate("NegotiationToM", "Majority", limit=2)
    assert (
        scored.id == printed("eval", "negotiationtom", "--method", "majority", "--limit", 2)["id"]
    )
    monkeypatch.setattr(tournament, "load_dialogues", made_up.load_dialogues)
    monkeypatch.setattr(tournament, "participants_of", lambda _: PEOPLE)
    assert tiny.tournament(2).id == printed("tournament", "--games", 2)["id"]


def test_judges_get_no_request_until_they_may(tiny, printed, monkeypatch):
    with scripted_service(monkeypatch) as server, pytest.raises(api.TomvizError, match="send=True"):
        tiny.judge("m", per_label=1)
    assert server.requests == []
    assert tiny.judge(per_label=1).id == printed("judge", "--per-label", 1)["id"]


def test_a_question_gets_the_commands_answers(tiny, printed, talk):
    question = "What does Ana want most?"
    expected = printed("read", talk, "--method", "latentqa", "--ask", question)["answers"]
    assert tiny.ask(talk, question) == expected


def test_a_dialogue_is_retold_from_a_speakers_view_with_the_same_readings(tiny, talk):
    told, retold = tiny.read(talk), tiny.read(talk, seen_by="Bo")
    assert retold.equals(told.replace({"speaker": {"Ana": "Them", "Bo": "You"}}))


def test_a_storys_answers_are_the_models_own_scores(tiny):
    story = api.load_stories("builtin")[0]
    rows = tiny.answers(story, readout="completion")
    assert list(rows.index) == list(tiny.activations(story))
    accuracy = tiny.accuracy([story], readout="completion").table.set_index("version")
    odds = rows.eval("p_noticed / p_missed")["true_belief"]
    assert np.log(odds) == pytest.approx(accuracy.loc["true_belief", "log_odds"], abs=1e-3)
    assert rows["right"][accuracy.index].tolist() == accuracy["right"].tolist()


def test_a_concepts_probe_and_direction_are_what_it_scores_and_steers_by(tiny, printed):
    with pytest.warns(UserWarning, match="pairs") as warned:
        concept = tiny.concept(PAIRS, name="text", method="mean")
    assert warned[0].filename == __file__
    start = [{"role": "user", "content": ANY_PROMPT}]
    site = api.Site(concept.probe_layer, slice(len(tiny.run(start).tokens[0]), None))
    (x,) = tiny.run(tiny.prompt(start) + "Maybe.", read=site).activations[0]
    assert expit(concept.probe(x.mean(0))) == pytest.approx(concept.score("Maybe."), abs=1e-4)
    assert concept.direction == concept.vectors

    conversation = tiny.conversation()
    rows = conversation.say("Is it far?", steer={concept: 2})
    texts = rows["text"].drop("you").str.removesuffix(" …")
    assert texts.to_dict() == printed("generate", "Is it far?", "--steer", "text=2")
    assert rows.loc["steered", "score: text"] == concept.score(rows.loc["steered", "text"])
    later = conversation.say("Is it far?", steer={concept: 2})
    conversation.undo()
    assert conversation.say("Is it far?", steer={concept: 2}).equals(later)
    assert not later.equals(rows)


def test_a_game_is_played_by_formal_offers_and_taken_back(tiny):
    chat = tiny.chat()
    assert (chat.belief.empty, chat.heard, chat.verdict) == (True, [], None)
    assert chat.propose({"water": 3, "food": 3, "firewood": 3}).startswith("I can't do that.")
    countered = chat.offer
    chat.walk_away()
    assert chat.outcome["deal"] is None
    chat.undo()
    assert chat.propose(countered).endswith("It's a deal.")
    assert chat.outcome["deal"] == countered
    assert f"You score {chat.outcome['points']['user']} points" in chat.verdict
    assert chat.belief.sum(axis=1).to_dict() == pytest.approx({1: 1, 2: 1})


def test_a_turn_is_corrected_and_a_pin_leaves_autopilot_on(tiny, tmp_path):
    def last_exchange():
        chat.save(tmp_path / "chat.json")
        return json.loads((tmp_path / "chat.json").read_text("utf-8"))["game"]["exchanges"][-1]

    chat = tiny.chat()
    chat.pin("Food")
    chat.say("Hm.")
    before, controls = chat.belief.loc[1, "water"], last_exchange()["controls"]
    assert (controls["autopilot"], controls["dials"]["belief"]) == (True, "food")
    chat.pin(None)
    chat.correct("i need water")
    assert (chat.heard, last_exchange()["controls"]["dials"]["belief"]) == (
        ["you need water"],
        None,
    )
    assert chat.belief.loc[1, "water"] > before
    seed = last_exchange()["seed"]
    chat.retry()
    chat.go_on_from("plain")
    assert (last_exchange()["seed"] == seed, last_exchange()["chosen"]) == (False, "plain")
    chat.correct({"food": 1, "water": 2, "firewood": 0})
    assert (last_exchange()["heard"]["takes"], len(chat.belief)) == ([1, 2, 0], 1)


def test_a_bargain_has_a_price_in_place_of_the_items(tiny):
    chat = tiny.chat(scenario="bargain")
    chat.propose({"price": 1})
    assert (chat.heard, chat.belief["price"].isna().tolist()) == (["you'd pay $1"], [True])


def test_a_planner_writes_an_adapters_question_and_answer(tiny, monkeypatch):
    pair = {"question": "What does the agent want most?", "answer": "The agent wants food most"}
    with scripted_service(monkeypatch) as server:
        server.script = [completion(json.dumps(pair))]
        (chat := tiny.chat()).say("Hello.")
        assert chat.plan("m") == tuple(pair.values())


def test_a_warning_points_at_the_callers_line(tiny, talk):
    talk.write_text("Ana: Lovely day.\nBo: It is.")
    with pytest.warns(UserWarning, match="no scenario|never learned|no probes") as warned:
        tiny.read(talk), tiny.ask(talk, "Who won?"), tiny.chat(scenario="deal-or-no-deal")
    assert [one.filename for one in warned] == [__file__] * 4


MISTAKES = {
    "`limit` must be from 1": lambda tiny, _: tiny.evaluate("casino", limit=0),
    "`rank` must be from 1 to 256": lambda tiny, _: tiny.train("decoder", rank=10**4),
    "answer is empty": lambda tiny, _: tiny.train("adapter", question="Why?"),
    "between Ana and Bo": lambda tiny, talk: tiny.read(talk, seen_by="Cy"),
    "no dialogue 'any'": lambda tiny, _: tiny.read("builtin", dialogue="any"),
    "turns 1 to 2, and not 0": lambda tiny, talk: tiny.ask(talk, "Who?", turns=0),
    "and not 99": lambda tiny, talk: tiny.ask(talk, "Who?", layer=99),
    "each of: food, water, firewood": lambda tiny, _: tiny.chat().propose({"water": 2}),
    "from 0 to all": lambda tiny, _: tiny.chat().propose({"food": 9, "water": 0, "firewood": 0}),
    "Say something first": lambda tiny, _: tiny.chat().correct("I accepted"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message, tiny, talk):
    with pytest.raises(api.TomvizError, match=message):
        MISTAKES[message](tiny, talk)
