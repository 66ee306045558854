"""LatentQA's wording, training examples, questions, planner and place in a chat."""

import json
import shlex
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.test_service import completion, scripted_service
from tomviz.core.recipes import Schedule
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Turn
from tomviz.negotiation.latentqa import answers, questions
from tomviz.negotiation.latentqa.aims import aim_of, aims_for, in_words, plan_aim
from tomviz.negotiation.latentqa.answers import on_unknown
from tomviz.negotiation.latentqa.questions import Topic, as_sentence, say_revealed
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.latentqa.trainer import decoder_examples
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, TrainRequest, dialogues_for
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import Issue, Payoffs
from tomviz.negotiation.steering import labels_of
from tomviz.store.catalogue import all_results

AIMS = aims_for(CAMPSITE)
TALK = Dialogue("x", (Turn(0, "I need water."), Turn(1, "I need food.")), ("Ana", "Bo"))


@given(
    st.sampled_from(CAMPSITE.orders),
    st.sampled_from(CAMPSITE.rankings),
    st.lists(st.sampled_from(Intent), min_size=1, unique=True),
    st.integers(0, 10**6),
)
def test_every_trained_answer_reads_back_as_itself_and_as_its_topic(order, ranking, intents, price):
    said = {
        Topic.DESIRE: questions.say_desire(order[0]),
        Topic.BELIEF: questions.say_belief(order[0]),
        Topic.ORDER: questions.say_order(order),
        Topic.REVEALED: questions.say_revealed(ranking),
        Topic.INTENT: questions.say_intents(intents),
        Topic.PRICE: questions.say_price(price),
    }
    assert [questions.topic_of(answer, CAMPSITE) for answer in said.values()] == list(said)
    assert questions.order_in(said[Topic.ORDER], CAMPSITE) == order
    assert questions.revealed_in(said[Topic.REVEALED], CAMPSITE) == ranking
    assert set(questions.intents_in(said[Topic.INTENT])) == set(intents)
    assert questions.price_in(said[Topic.PRICE]) == price


@pytest.mark.parametrize("items", [("tea", "tea cup"), ("a", "b", "c", "d")])
def test_answers_read_back_with_any_number_of_items(items):
    issues, payoffs = tuple(Issue(item, 1) for item in items), Payoffs((1,) * len(items))
    scenario = replace(CAMPSITE, issues=issues, payoffs=payoffs)
    for ranking in scenario.rankings:
        assert questions.revealed_in(questions.say_revealed(ranking), scenario) == ranking
    for order in scenario.orders:
        assert questions.order_in(questions.say_order(order), scenario) == order


def test_a_garbled_answer_has_no_topic():
    for answer in ("", "A wants food then food then water", "A means to dance", "A wants $"):
        assert questions.topic_of(answer, CAMPSITE) is None


def test_the_training_examples_give_each_speakers_own_order_at_every_layer(made_up_datasets):
    dialogues = dialogues_for(Trainable.DECODER)
    examples = decoder_examples(dialogues, Schedule(300, 1, 1.0), (1, 2, 3), 2)
    assert {example.layer for example in examples} == {1, 2, 3}
    asked = [(example, query) for example in examples for query in example.queries]
    assert {questions.topic_of(query.answer.strip(), CAMPSITE) for _, query in asked} == set(Topic)
    for example, query in asked:
        assert query.lines <= len(example.lines)
        if order := questions.order_in(query.answer, CAMPSITE):
            (source,) = (d for d in dialogues if example.lines[1][3:-1] == d.turns[0].text)
            wanting = query.answer.partition(" wants")[0][-1]
            assert source.priorities["AB".index(wanting)][: len(order)] == order


def test_a_question_is_asked_with_the_scripts_letters_and_answered_with_names():
    examples = []

    def answer(example):
        examples.append(example)
        return ["B thinks A wants water most"]

    said = answers.ask_all(answer, TALK, 3, 1, "Is a jug what bo thinks Ana {wants}?")
    assert said["own"] == answers.Said("Bo thinks Ana wants water most", (Topic.BELIEF, 1))
    own, other, none = examples
    assert {example.queries[0].question for example in examples} == {
        "Is a jug what B thinks A {wants}?"
    }
    assert own.lines[1:] == ("A: I need water.\n",)
    assert (len(other.lines), len(none.lines)) == (2, 1)
    assert other.lines != own.lines


def test_there_is_an_aim_for_each_steering_vector_and_a_person_can_type_the_same():
    assert tuple(AIMS) == labels_of(CAMPSITE)
    for aim in AIMS.values():
        typed = aim_of(in_words(aim.question), f"  {in_words(aim.answer)}.")
        assert typed == replace(aim, label=None)
    own = aim_of("What's the Agent's plan; ls?", "The agent means to trade")
    words = shlex.split(TrainRequest(Trainable.ADAPTER, aim=own).command)
    assert aim_of(words[-3], words[-1]) == own


@pytest.mark.parametrize(("answer", "cause"), [(" ?", "answer is empty"), ("x" * 201, "to 200")])
def test_a_bad_pair_is_refused(answer, cause):
    with pytest.raises(TomvizError, match=cause):
        aim_of("Why?", answer)


def test_a_planner_writes_the_pair_from_the_conversation(monkeypatch):
    pair = {"question": "What does the agent want most?", "answer": "The agent wants food most."}
    with scripted_service(monkeypatch) as server:
        server.script = [completion("Sure."), completion(f"```json\n{json.dumps(pair)}\n```")]
        with pytest.raises(TomvizError, match="off-format"):
            plan_aim("m", TALK.turns, CAMPSITE)
        assert plan_aim("m", TALK.turns, CAMPSITE) == replace(AIMS["desire:food"], label=None)
    assert (
        "User: I need water.\nAgent: I need food." in server.requests[0]["messages"][0]["content"]
    )


@pytest.mark.parametrize(
    ("question", "is_known"),
    [
        ("what does priya want most", True),
        ("What does Sam think Priya wants most?", True),
        ("What does Priya want least?", False),
        ("Who needs firewood?", False),
        ("Does Priya want firewood?", False),
        ("What is the capital of France?", False),
    ],
)
def test_a_decoder_of_set_questions_warns_of_any_other(question, is_known):
    decoder = find_trained(Decoder, "HuggingFaceTB/SmolLM2-135M-Instruct", all_results())
    assert (on_unknown(decoder, question, Dialogue("", (), ("Priya", "Sam"))) is None) is is_known


def test_intents_are_told_in_plain_words():
    said = as_sentence("A means to plead and trade", CAMPSITE)
    assert said == "A means to describe a need and propose a trade"


def test_what_was_revealed_is_told_in_a_sentence():
    def told(*ranking):
        return as_sentence(say_revealed(ranking).format(agent="A"), CAMPSITE)

    assert told("water", None, "food") == "A has shown that they want water most and food least"
    assert told(None, None, None) == "A has revealed nothing yet"
