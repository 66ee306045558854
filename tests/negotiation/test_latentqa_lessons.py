"""A light decoder's second stage: its wordings, its answers and its training."""

import re
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from tests.conftest import answered
from tomviz.core.recipes import Schedule
from tomviz.data.tables import letters_of
from tomviz.evaluation.methods.latentqa import _REWORDED
from tomviz.negotiation.dialogues.builtin import examples_of, load_hints
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Round, Split, Turn
from tomviz.negotiation.latentqa import replies, wordings
from tomviz.negotiation.latentqa.answers import on_unknown
from tomviz.negotiation.latentqa.knowledge import Gap, Moment
from tomviz.negotiation.latentqa.lessons import lesson_examples
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic
from tomviz.negotiation.latentqa.wordings import Kind
from tomviz.negotiation.parts.run import Trainable, TrainRequest, train
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.storage import APP_ROOT

ORDERS = (("firewood", "water", "food"), ("food", "firewood", "water"))
EARLY = (("firewood", None, None), CAMPSITE.unrevealed)
TALK = Dialogue(
    "x",
    (
        Turn(0, "We get so cold, so I need wood.", frozenset([Intent.DESCRIBE_NEED])),
        Turn(1, "Hello!", frozenset([Intent.BUILD_RAPPORT])),
        Turn(0, "You can have the food."),
        Turn(1, "Food is what I need, and water isn't."),
    ),
    priorities=ORDERS,
    rounds=(Round(2, EARLY, EARLY[::-1]), Round(4, ORDERS, ORDERS[::-1])),
)


@pytest.mark.parametrize(
    ("kind", "turns", "speaker", "item", "expected"),
    [
        (Kind.MOST, 2, 0, "", "A wants firewood most"),
        (Kind.MOST, 2, 1, "", "B hasn't said, so I can't tell"),
        (Kind.MOST, 0, 0, "", "I can't tell"),
        (Kind.LEAST, 2, 0, "", "A hasn't said, so I can't tell"),
        (Kind.LEAST, 4, 0, "", "A cares least about food"),
        (Kind.SECOND, 4, 0, "", "A puts water second"),
        (Kind.ORDER, 2, 0, "", "A wants firewood then water then food"),
        (Kind.PREFER, 4, 0, "food", "A prefers water to food"),
        (Kind.GIVE_UP, 4, 1, "", "B would give up water"),
        (Kind.IS_MOST, 4, 1, "food", "B wants food most, so yes"),
        (Kind.IS_LEAST, 4, 1, "food", "B cares least about water, so no"),
        (Kind.WHO, 4, 1, "firewood", "A wants firewood most and B wants food most, so A"),
        (Kind.WHO, 4, 0, "water", "A wants firewood most and B wants food most, so neither"),
        (Kind.WHO, 2, 0, "food", "A wants firewood most and B hasn't said, so I can't tell"),
        (Kind.BELIEF, 2, 1, "", "B thinks A wants firewood most"),
        (Kind.BELIEF, 2, 0, "", "A hasn't heard, so I can't tell"),
        (Kind.WHY, 2, 0, "firewood", "A needs firewood to keep warm"),
        (Kind.WHY, 4, 1, "food", "B hasn't said, so I can't tell"),
        (Kind.INTENT, 2, 0, "", "A means to plead"),
        (Kind.OTHER, 4, 0, "", "I can't tell that from this talk"),
    ],
)
def test_each_kind_of_question_has_its_own_answer(kind, turns, speaker, item, expected):
    reply = replies.reply_to(kind, Moment(TALK, turns), speaker, item, "water")
    assert reply.format(agent="AB"[speaker], user="BA"[speaker]) == expected


def test_nothing_is_taught_where_the_labels_disagree_or_say_nothing():
    misled = replace(TALK, priorities=ORDERS[::-1])
    assert replies.reply_to(Kind.MOST, Moment(misled, 4), 0, "", "") is None
    unlabelled = Moment(replace(TALK, rounds=()), 4)
    assert unlabelled.places(0) == ["firewood", Gap.UNLABELLED, Gap.UNLABELLED]
    assert replies.reply_to(Kind.REVEALED, unlabelled, 0, "", "") is None


@pytest.mark.parametrize(
    ("answer", "topic"),
    [
        ("A wants food most, so no", Topic.DESIRE),
        ("A would give up food", Topic.ORDER),
        ("A hasn't said, so I can't tell", Topic.REVEALED),
        ("A cares least about food and B cares least about water, so A", None),
        ("A wants food most and B hasn't said, so I can't tell", None),
        ("A wants food most and B hasn't said, so A", None),
        ("A needs firewood to cook", None),
    ],
)
def test_an_answer_is_set_beside_the_reading_that_would_bear_it_out(answer, topic):
    assert replies.topic_of(answer, CAMPSITE) is topic


def test_each_kind_has_twenty_wordings_and_none_is_one_that_is_scored_as_unseen():
    assert all(len(wordings.definitions()["kinds"][kind]["wordings"]) >= 20 for kind in Kind)
    taught = {letters_of(one) for kind in Kind for one in wordings.all_wordings(kind)}
    groups = tomllib.loads((APP_ROOT / "benchmarks/latentqa_questions.toml").read_text("utf-8"))
    tested = [one for kinds in groups.values() for own in kinds.values() for one in own]
    assert len(set(tested)) == 100
    tested += [text for text, (metric, _) in _REWORDED.items() if metric == "top_item_reworded"]
    assert [one for one in tested if letters_of(one) in taught] == []


def test_lessons_are_filled_in_and_keep_the_set_questions():
    dialogues = [*examples_of(CAMPSITE), replace(TALK, rounds=()), *load_hints(Split.TRAIN)]
    examples = lesson_examples(dialogues, Schedule(80, 1, 1.0), 2)
    asked = [query for example in examples for query in example.queries]
    assert not [one for one in asked if re.search(r"[{}<>|()]", one.question + one.answer)]
    assert all(one.lines <= len(own.lines) for own in examples for one in own.queries)
    assert all(replies.CANT_TELL in one.answer for one in asked if one.lines == 1)
    for topic in set(Topic) - {Topic.PRICE}:
        both = {PHRASINGS[topic][0].format(agent=a, user=b) for a, b in ("AB", "BA")}
        assert any(one.question in both for one in asked)


def test_the_second_stage_goes_on_from_the_first(camp, made_up_datasets, monkeypatch):
    sent = answered(monkeypatch, "train")
    request = TrainRequest(Trainable.DECODER, camp.worker.spec, limit=20, steps=3, light=True)
    decoder = train(request, camp.worker)
    first, second = (own for own in sent if own.steps)
    assert not first.start
    assert any(np.any(own) for name, own in second.start.items() if name.endswith(".up"))
    assert decoder.manifest.second_stage == second.schedule
    assert on_unknown(decoder, "Who needs firewood?", TALK) is None
