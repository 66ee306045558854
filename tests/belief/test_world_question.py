"""The switch's question about the world, made from each common shape of question."""

import random
from dataclasses import replace
from itertools import islice

import pytest

from tomviz.belief.stories.sources import load_stories
from tomviz.belief.switch.world import WORDING, about_the_world
from tomviz.belief.teaching.curriculum import pairs
from tomviz.belief.teaching.lessons import lesson

STORY = replace(load_stories("builtin").stories[0], protagonist="Sally")
SOUGHT = "where the thing that Sally is after can be found"


def asking(question, answer, *states):
    new, old = (answer.format(state) for state in states or ("box", "basket"))
    return replace(STORY, question=question, answer_if_noticed=new, answer_if_missed=old)


@pytest.mark.parametrize(
    ("question", "answer", "asked", "fact"),
    [
        ("Where will Sally look?", "Sally will look in the {}.", SOUGHT, "In the {}."),
        ("Where will Sally look?", "the {}", SOUGHT, "The {}."),
        ("Where would she search first?", "Under the {}.", SOUGHT, "Under the {}."),
        (
            "Where will Sally look?",
            "She looks in the {} for her keys.",
            "where her keys can be found",
            "In the {}.",
        ),
        (
            "Where will Sally look for the ball when she comes back?",
            "Sally will look for the ball in the {}.",
            "where the ball can be found",
            "In the {}.",
        ),
        (
            "When she is back, where does Sally expect to find her cat?",
            "On the {}",
            "where her cat can be found",
            "On the {}.",
        ),
        (
            "Where does Bo think Sally will look for the ball?",
            "Bo thinks Sally will look in the {}.",
            "where the ball can be found",
            "In the {}.",
        ),
        (
            "What will Sally do?",
            "Sally will search for the ball behind the {}.",
            "where the ball can be found",
            "Behind the {}.",
        ),
        (
            "Does Sally believe that it is in the box or the basket?",
            "Sally still believes that it is in the {}.",
            "whether it is in the box or the basket",
            "It is in the {}.",
        ),
        (
            "Where does Sally think the ball is?",
            "Sally thinks the ball is in the {}.",
            "where the ball is",
            "The ball is in the {}.",
        ),
        ("Where did Sally think the ball was?", "in the {}", "where the ball was", "In the {}."),
        ("What does Sally think is in the van?", "A {}", "what is in the van", "A {}."),
        (
            "Which prize does Sally assume she will get?",
            "She assumes she will get the {}.",
            "which prize she will get",
            "She will get the {}.",
        ),
        (
            "Where does Bo think that Sally believes the ball is?",
            "Bo thinks Sally believes the ball is in the {}.",
            "where the ball is",
            "The ball is in the {}.",
        ),
        (
            "What does Sally believe?",
            "Sally believes the ball is in the {}.",
            "how things stand",
            "The ball is in the {}.",
        ),
    ],
)
def test_it_asks_for_the_same_facts_without_the_believer(question, answer, asked, fact):
    assert about_the_world(asking(question, answer)) == asking(WORDING.format(asked), fact)


@pytest.mark.parametrize(
    ("question", "new", "old"),
    [
        ("What will Sally do?", "Sally will buy a new net.", "Sally will go fishing."),
        ("What will Sally do?", "She will look for help in town.", "She will look for eggs in it."),
        ("Where will Sally go?", "To the garage.", "To work."),
        ("Why is Sally sad?", "She thinks it is gone.", "Her leg hurts."),
        ("Does Sally know about the leak?", "Yes", "No"),
        ("Does Sally think it is full?", "Sally does not think it is.", "Sally thinks it is."),
        ("Does Sally think it is shut?", "She knows it is shut.", "She thinks it is shut."),
    ],
)
def test_none_is_made_where_the_words_give_no_two_facts(question, new, old):
    assert about_the_world(asking(question, "{}", new, old)) is None


@pytest.mark.parametrize("source", ["builtin", "reworded"])
def test_every_built_in_story_has_one(source):
    for story in load_stories(source).stories:
        fact = about_the_world(story).answer_if_noticed
        assert story.answer_if_noticed.endswith(fact[1:])
        assert not fact.startswith(f"{story.protagonist} believes")


def test_no_teaching_story_shares_three_words_in_a_row_with_its_wording():
    def runs(text):
        words = text.lower().replace(",", "").split()
        return set(zip(words, words[1:], words[2:], strict=False))

    draws = random.Random(0)
    asked = (own.questions[0] for pair in islice(pairs(0), 500) for own in lesson(pair, draws))
    taught = set().union(*(runs(one.text.split("\n\n")[-1]) for one in asked))
    assert ("in", "reality", "is") in taught
    assert not runs(WORDING) & taught
