"""The simulated world, and the stories and questions that teach from it."""

import random
import re
from collections import Counter
from itertools import islice

import pytest

from tomviz.belief.stories.sources import load_stories
from tomviz.belief.switch.world import WORDING
from tomviz.belief.teaching import retellings, timelines
from tomviz.belief.teaching.curriculum import FOUNDING, REFINING, THEMES, WIDENING, pairs
from tomviz.belief.teaching.lessons import lesson
from tomviz.belief.teaching.pairs import written
from tomviz.belief.teaching.situations import situations
from tomviz.belief.teaching.world import Event, Kind, World

NEGATION = re.compile(r"\b(not|no|never|nothing|none|nobody|cannot|without)\b|n't", re.IGNORECASE)
SALLY, ANNE = ("Sally",), ("Anne",)
BASKET, BOX = 0, 1
START = [Event(Kind.HERE, SALLY + ANNE), Event(Kind.SET, (), BASKET)]
LEAVES, MOVES = Event(Kind.GONE, SALLY), Event(Kind.SET, (), BOX)
WRITTEN = retellings.retellings("timelines", *THEMES)


@pytest.fixture(scope="module", params=[FOUNDING, WIDENING, REFINING], ids=["1st", "2nd", "3rd"])
def taught(request):
    return list(islice(pairs(seed=0, shares=request.param), 250))


@pytest.mark.parametrize(
    ("events", "sally", "anne_on_sally"),
    [
        ([LEAVES, MOVES], BASKET, BASKET),
        ([MOVES, LEAVES], BOX, BOX),
        ([LEAVES, Event(Kind.HERE, SALLY), MOVES], BOX, BOX),
        ([LEAVES, MOVES, Event(Kind.HERE, SALLY)], BASKET, BASKET),
        ([Event(Kind.HIDES, SALLY), MOVES], BOX, BASKET),
        ([LEAVES, MOVES, Event(Kind.SEES, SALLY)], BOX, BASKET),
        ([LEAVES, MOVES, Event(Kind.TELLS, ANNE + SALLY, BOX)], BOX, BOX),
        ([LEAVES, Event(Kind.TELLS, ANNE + SALLY, BOX)], BOX, BOX),
        ([Event(Kind.SET, ANNE, BOX)], BASKET, BASKET),
    ],
)
def test_the_classic_tasks_come_out_as_people_answer_them(events, sally, anne_on_sally):
    beliefs = World.after(START + events).beliefs
    assert (beliefs[SALLY], beliefs[ANNE + SALLY]) == (sally, anne_on_sally)


def last_seen_by_all(timeline, people):
    """A plain reference for timelines with no talk: the last place that all of them saw."""
    present, place = set(), None
    for act in timeline:
        if act.name in ("gather", "enter", "return"):
            present |= set(act.people)
        elif act.name == "leave":
            present -= set(act.people)
        elif act.name in ("put", "show", "move") and present >= set(people):
            place = act.state
    return place


def test_a_mind_holds_the_last_place_that_all_of_its_people_saw():
    draws, checked = random.Random(0), 0
    for _ in range(200):
        timeline = timelines.transfer(draws, ("A", "B", "C"), 4, 0.2)
        if not {act.name for act in timeline} & {"tell", "look", "spy", "missed"}:
            world = World.after(event for own in timelines.events_of(timeline) for event in own)
            assert world.beliefs == {own: last_seen_by_all(timeline, own) for own in world.beliefs}
            checked += len(world.beliefs)
    assert checked > 500


def test_coming_back_changes_no_belief_and_being_told_changes_only_the_listeners():
    act, both = timelines.Act, SALLY + ANNE
    start = [act("gather", both), act("put", SALLY), act("leave", SALLY), act("move", ANNE, BOX)]
    start.append(act("rejoin", both))

    def beliefs(*more):
        told = timelines.events_of([*start, *more])
        world = told and World.after(event for own in told for event in own)
        return world and (world.beliefs[SALLY], world.beliefs[ANNE])

    assert beliefs() == beliefs(act("chat", ANNE + SALLY)) == (BASKET, BOX)
    assert beliefs(act("inform", ANNE + SALLY, BOX)) == (BOX, BOX)
    assert beliefs(act("fib", ANNE + SALLY, 2)) == (2, BOX)
    assert beliefs(act("inform", both, BOX)) is beliefs(act("fib", ANNE + SALLY, BOX)) is None


def test_the_simulator_agrees_with_the_writer_of_every_retelling(monkeypatch):
    monkeypatch.setattr(retellings, "cast", lambda *_: ("Ann", "Ben", "Cara", "Dev"))
    for block in WRITTEN:
        tellings = retellings.retold(block, random.Random(0)).tellings
        for telling, stated in zip(tellings, block.splitlines()[-1].split(";"), strict=True):
            believed = {(name,): int(at) - 1 for name, at in re.findall(r"(\w+) (\d)", stated)}
            assert believed == {m: own for m, own in telling.world.beliefs.items() if len(m) == 1}


def test_a_negation_says_little_of_whether_a_belief_is_false(taught):
    found = Counter(
        (bool(NEGATION.search(telling.text)), state != telling.world.state)
        for pair in taught
        for telling in pair.tellings
        for mind, state in telling.world.beliefs.items()
        if len(mind) == 1
    )
    with_one, without = (
        found[has, True] / (found[has, True] + found[has, False]) for has in (1, 0)
    )
    assert abs(with_one - without) < 0.12


def test_questions_are_whole_and_leave_the_switchs_wording_untaught(taught):
    draws = random.Random(0)
    asked = [own for pair in taught for own in lesson(pair, draws)]
    assert sum(own.right[0] != own.right[1] for own in asked) > len(asked) / 4
    for question in (question for own in asked for question in own.questions):
        assert len(set(question.replies)) == len(question.replies) > 1
        assert not re.search(r"[{<\[]", question.text + "".join(question.replies))
    assert WORDING[:18] not in written("questions.toml")


@pytest.mark.parametrize(("source", "themes"), [("retelling", ["timelines"]), ("prose", THEMES)])
def test_held_out_prose_is_never_taught(source, themes, monkeypatch):
    monkeypatch.setattr(retellings, "cast", lambda *_: ("Ann", "Ben", "Cara", "Dev"))
    count = len(retellings.retellings(*themes))
    seen, unseen = (
        {own.tellings for own in islice(pairs(0, side, shares={source: 1}), count)}
        for side in (False, True)
    )
    assert unseen
    assert len(seen) + len(unseen) == len(seen | unseen) == count


@pytest.mark.parametrize("source", ["bigtom", "builtin", "prose", "reworded", "shortcuts"])
def test_no_test_story_shares_its_event_with_a_teaching_one(source, real_datasets):
    events = " ".join(WRITTEN) + " ".join(f"{own.event}." for own in situations())
    told = {story.id: story.event or story.missed for story in load_stories(source).stories}
    assert [name for name, event in told.items() if event in events] == []
