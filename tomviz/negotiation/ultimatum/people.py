"""People from two datasets' test splits, with their secrets and their talk before any offer."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tomviz.data.downloads import intact_folder
from tomviz.negotiation.agent.chat import AGENT, TALK_TURNS, USER
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.dialogues.published import dialogues_in_lines
from tomviz.negotiation.scenarios.builtin import CAMPSITE, DEAL_OR_NO_DEAL
from tomviz.negotiation.scenarios.game import worth_of_each, worths_by_order
from tomviz.negotiation.scenarios.scenario import Payoffs, Scenario, items_in

_POINTS = 10  # that all of the items are worth to each side, in Deal or No Deal
_PROPOSES = re.compile(
    r"\d|\b(one|two|three|four|all|both|rest|half|take|give|keep|trade|(can|could) (i |you )?have"
    r"|you (get|have)|i get)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Person:
    """They are the user in their `talk`. Each array holds a unit's points for each item.

    `values` are theirs, and are one of the `possible`. They meet an agent with each of `rivals`.
    """

    name: str
    scenario: Scenario
    talk: tuple[Turn, ...]
    values: np.ndarray
    possible: np.ndarray
    rivals: np.ndarray


def campers(dialogues: Sequence[Dialogue]) -> Iterator[Person]:
    every = worths_by_order(CAMPSITE)
    for dialogue in dialogues:
        for side, order in enumerate(dialogue.priorities or ()):
            if talk := _talk(dialogue, side):
                values = worth_of_each(CAMPSITE, order)
                yield Person(f"{dialogue.id}/{side}", CAMPSITE, talk, values, every, every)


def dealers() -> Iterator[Person]:
    """Each talk is published once from each side, and each side meets its real partner's values."""
    text = (intact_folder("deal-or-no-deal") / "test.txt").read_text("utf-8")
    lines = text.split("\n")
    for dialogue in dialogues_in_lines(text) or ():
        line = lines[int(dialogue.id.rpartition("-")[2]) - 1]
        own, other = (np.array(n.split(), int) for n in re.findall(r"input> ([\d ]+) <", line))
        if talk := _talk(dialogue, dialogue.speakers.index("The player")):
            counts, held = own[::2], zip(DEAL_OR_NO_DEAL.issues, own[::2].tolist(), strict=True)
            issues = tuple(replace(issue, units=units) for issue, units in held)
            payoffs = Payoffs(DEAL_OR_NO_DEAL.payoffs.worth)
            every = np.array(list(itertools.product(range(_POINTS + 1), repeat=len(counts))))
            possible = every[every @ counts == _POINTS]
            scenario = replace(DEAL_OR_NO_DEAL, issues=issues, payoffs=payoffs)
            yield Person(dialogue.id, scenario, talk, own[1::2], possible, other[None, 1::2])


def _talk(dialogue: Dialogue, side: int) -> tuple[Turn, ...]:
    """Up to that speaker's last turn that a short game has room for, before either one proposes."""

    def only_talks(turn: Turn) -> bool:
        return not (items_in(turn.text, dialogue.scenario) and _PROPOSES.search(turn.text))

    before = itertools.takewhile(only_talks, dialogue.turns)
    turns = [Turn(USER if turn.speaker == side else AGENT, turn.text) for turn in before]
    own = [at for at, turn in enumerate(turns) if turn.speaker == USER][:TALK_TURNS]
    return tuple(turns[: own[-1] + 1]) if own else ()
