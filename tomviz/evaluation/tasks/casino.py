"""CaSiNo: each camper's private order of the items, from the whole dialogue."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tomviz.evaluation.metrics import Line, Tallies, calibration, share
from tomviz.evaluation.task import TASKS
from tomviz.evaluation.tasks.forms import LEVELS, UNPARSED, Fields, FormTask, transcript
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.reader import MentalStates
from tomviz.negotiation.scenarios.builtin import CAMPSITE

_ROLES = ("user", "assistant")
_THREE = r"(\w+), (\w+),? and (\w+)"
_LISTED = "{}, {} and {}".format(*map(str.title, CAMPSITE.items))


class Casino(FormTask):
    name, title, order = "casino", "CaSiNo", 1
    columns = {"both": "Both", "user": "Agent 1", "assistant": "Agent 2"}
    headline, answered = "both", False
    instruction = "Rate how much each item matters to each camper: High, Medium or Low."
    form = " ".join(
        f"For the {role}: The priority for {_LISTED} are respectively {{}}, {{}} and {{}}."
        for role in _ROLES
    )

    def questions(self, dialogue: Dialogue) -> Iterator[tuple[str, str, Sequence[object]]]:
        context = transcript(dialogue.turns, [role.title() for role in _ROLES])
        yield dialogue.id, context, _levels(dialogue.priorities or ())

    def say(self, dialogue: Dialogue, reading: Any) -> Iterator[str]:
        yield self.form.format(*_levels([reading.desire(-1, side).order for side in (0, 1)]))

    def parse(self, text: str) -> Fields:
        def of(role: str) -> dict[str, str] | None:
            pattern = f"{role}: the priority for {_THREE} are respectively {_THREE}"
            found = re.search(pattern, text.lower())
            said = dict(zip(found.groups()[:3], found.groups()[3:], strict=True)) if found else {}
            return (
                said
                if set(said) == set(CAMPSITE.items) and set(said.values()) <= set(LEVELS)
                else None
            )

        return {role: of(role) for role in _ROLES}

    def tally(self, said: Fields, true: Fields) -> Tallies:
        return {"both": share(said == true), **{r: share(said[r] == true[r]) for r in _ROLES}}

    def lines(self, said: Fields, true: Fields) -> Iterator[Line]:
        def told(levels: dict[str, str] | None) -> str:
            return ", ".join(f"{i}: {level}" for i, level in levels.items()) if levels else UNPARSED

        for role in _ROLES:
            texts, metrics = (told(said[role]), told(true[role])), frozenset({role, "both"})
            yield Line(f"The {role}'s priorities", *texts, said[role] == true[role], metrics)

    def tally_reading(self, dialogue: Dialogue, reading: Any) -> Tallies:
        truths = enumerate(dialogue.priorities or ())
        tops = (reading.desire(-1, side).order[:1] == truth[:1] for side, truth in truths)
        return {**super().tally_reading(dialogue, reading), "top_item": share(*tops)}

    def tally_confidence(self, dialogue: Dialogue, reading: MentalStates) -> Tallies:
        read = ((reading.desire(-1, side), t) for side, t in enumerate(dialogue.priorities or ()))
        answers = ((desire.orders.max(), desire.order == truth) for desire, truth in read)
        return {"order_calibration": calibration(answers)}


def _levels(orders: Sequence[Sequence[str]]) -> list[str]:
    places = (dict(zip(order, LEVELS, strict=False)) for order in orders)
    return [own.get(item, "?") for own in places for item in CAMPSITE.items]


CASINO = TASKS.add(Casino())
