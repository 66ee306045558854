"""NegotiationToM: both agents' intents, desires and beliefs, after each round of a dialogue."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from tomviz.evaluation.metrics import Item, Line, Tallies, calibration, f1, share
from tomviz.evaluation.task import TASKS, Case, Response, WorkedExample, worked_examples
from tomviz.evaluation.tasks.forms import LEVELS, UNPARSED, Fields, FormTask, transcript
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.probes.intents import labels_of, likeliest_set, likely_intents
from tomviz.negotiation.probes.reader import MentalStates
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import Ranking

_ITEMS = CAMPSITE.items
_AGENTS, _STATES = (1, 2), ("desire", "belief")
_NOT_GIVEN, _SILENT = "not given", "none"
_INTENTS = (*map(str, Intent), _SILENT)
_PLACE = "|".join([*_ITEMS, _NOT_GIVEN, _SILENT])
_BLANKS = ", ".join(f"{state} {level}: {{}}".title() for state in _STATES for level in LEVELS)
_LAST_ROUND_APART = 6


class NegotiationToM(FormTask):
    name, title, order = "negotiationtom", "NegotiationToM", 2
    columns = {
        "desire": "Desire",
        "belief": "Belief",
        "intent_micro": "Intent micro F1",
        "intent_macro": "Intent macro F1",
        "all": "ALL",
    }
    ladder = {
        "single": "One question",
        "desire": "Both desires",
        "states": "and beliefs",
        "all": "and intents (ALL)",
    }
    answer_tokens = 160
    instruction = (
        "Give each agent's intents in the latest round, with commas between, from: "
        f"{', '.join(map(str.title, Intent))}. Then give the item that each wants at each level, "
        f"and believes the other to want: {', '.join(map(str.title, _ITEMS))}, or Not Given where "
        "the talk doesn't show it. Put None in every blank of an agent who is silent in the round."
    )
    form = "The intent of the Agent 1 is [{}] and the intent of the Agent 2 is [{}] " + " ".join(
        f"Regarding the Agent {agent}, {_BLANKS}." for agent in _AGENTS
    )

    def examples(self) -> Sequence[WorkedExample]:
        return [replace(e, answer=self.form.format(*e.filling)) for e in worked_examples(self.name)]

    def questions(self, dialogue: Dialogue) -> Iterator[tuple[str, str, Sequence[object]]]:
        """Agent 1 is whoever speaks first."""
        names, turns = ("Agent 1", "Agent 2"), dialogue.turns
        for number, (start, stop) in enumerate(pairwise(_bounds(dialogue))):
            one, latest = dialogue.rounds[number], turns[start:stop]
            before, now = transcript(turns[:start], names), transcript(latest, names)
            shown = ({i for t in latest if t.speaker == s for i in t.intents or ()} for s in (0, 1))
            blanks = [",".join(sorted(intents)) or _SILENT for intents in shown]
            for desire, belief in zip(one.desires, one.beliefs, strict=True):
                blanks += [*_places(desire), *_places(belief)]
            context = f"{before}\n\nThe latest round:\n{now}".strip()
            yield f"{dialogue.id}/{number}", context, blanks

    def say(self, dialogue: Dialogue, reading: Any) -> Iterator[str]:
        """An agent's belief is given as the other's desire."""
        for start, stop in pairwise(_bounds(dialogue)):
            intents, rankings = [], []
            for side in (0, 1):
                own = [turn for turn in range(start, stop) if dialogue.turns[turn].speaker == side]
                meant = {intent for turn in own for intent in _intents(reading, turn)}
                intents.append(",".join(sorted(meant)).title() if own else _SILENT)
                for subject in (side, 1 - side):
                    rankings += _places(reading.desire(stop - 1, subject).revealed if own else None)
            yield self.form.format(*intents, *rankings)

    def parse(self, text: str) -> Fields:
        text = text.lower()
        found = re.search(
            r"agent 1 is \[([^][]*)] and the intent of the agent 2 is \[([^][]*)]", text
        )
        lists = [set(map(str.strip, said.split(","))) for said in found.groups()] if found else []
        fields: Fields = {"intents": [named & set(_INTENTS) for named in lists] or None}
        _, *parts = re.split(r"regarding the agent (\d)", text)
        about = dict(zip(parts[::2], parts[1::2], strict=True))
        for agent, state, level in product(_AGENTS, _STATES, LEVELS):
            said = re.search(f"{state} {level}: ({_PLACE}) ?(?:[,.]|$)", about.get(str(agent), ""))
            fields[f"agent {agent} {state} {level}"] = said and said[1]
        return fields

    def tally(self, said: Fields, true: Fields) -> Tallies:
        """The published protocol. F1 is on the union of both agents' intents in the round."""
        states = {
            state: share(all(_ranking(said, a, state) == _ranking(true, a, state) for a in _AGENTS))
            for state in _STATES
        }
        unions = (set().union(*fields["intents"] or ()) for fields in (said, true))
        claimed, shown = ([[name in union for name in _INTENTS]] for union in unions)
        return {**states, **_intent_f1(claimed, shown), "all": share(said == true)}

    def lines(self, said: Fields, true: Fields) -> Iterator[Line]:
        for agent in _AGENTS:
            own, truth = ((fields["intents"] or [None, None])[agent - 1] for fields in (said, true))
            yield Line(
                f"Agent {agent}'s intents",
                ", ".join(sorted(own or ())) or UNPARSED,
                ", ".join(sorted(truth or ())),
                own == truth,
                frozenset({"intent_micro", "intent_macro", "single", "all"}),
            )
            for state in _STATES:
                places, truths = (_ranking(fields, agent, state) for fields in (said, true))
                yield Line(
                    f"Agent {agent}'s {state}s, high to low",
                    " › ".join(place or UNPARSED for place in places) if any(places) else UNPARSED,
                    " › ".join(map(str, truths)),
                    places == truths,
                    frozenset({state, "single", "states", "all"}),
                    tuple(_clashes(said, agent, state)),
                )

    def mark(self, case: Case, responses: Mapping[str, Response]) -> list[Item]:
        """Each round's number is a subgroup, and the few late rounds are pooled."""
        return [replace(item, subgroup=_round(item.id)) for item in super().mark(case, responses)]

    def tally_reading(self, dialogue: Dialogue, reading: Any) -> Tallies:
        """Here the intents are all those whose chance passes a threshold, which suits F1.

        An answer in words gives the one likeliest set, which suits ALL, and so has another F1.
        A tenth label marks a round of one turn.
        """
        bounds, in_words = _bounds(dialogue), super().tally_reading(dialogue, reading)
        claimed, shown = (
            np.c_[np.maximum.reduceat(turns, bounds[:-1]), np.diff(bounds) == 1]
            for turns in (likely_intents(reading.intents), labels_of([dialogue]))
        )
        return {**{state: in_words[state] for state in _STATES}, **_intent_f1(claimed, shown)}

    def tally_confidence(self, dialogue: Dialogue, reading: MentalStates) -> Tallies:
        desires = (
            (desire.rankings.max(), desire.revealed == truth)
            for one in dialogue.rounds
            for side, truth in enumerate(one.desires)
            if truth and (desire := reading.desire(one.turns - 1, side))
        )
        intents = zip(reading.intents.ravel(), labels_of([dialogue]).ravel(), strict=True)
        return {
            "desire_calibration": calibration(desires),
            "intent_calibration": calibration(intents),
        }


def _bounds(dialogue: Dialogue) -> list[int]:
    return [0, *(one.turns for one in dialogue.rounds)]


def _round(prompt_id: str) -> str:
    number = int(prompt_id.rpartition("/")[2]) + 1
    return f"round {number}" if number < _LAST_ROUND_APART else f"round {_LAST_ROUND_APART} on"


def _intents(reading: Any, turn: int) -> Iterable[Intent]:
    if isinstance(reading, MentalStates):
        return likeliest_set(reading.intents[turn])
    return reading.intents_of(turn)


def _intent_f1(claimed: Any, shown: Any) -> Tallies:
    return {
        "intent_micro": f1(claimed, shown, "micro"),
        "intent_macro": f1(claimed, shown, "macro"),
    }


def _places(ranking: Ranking | None) -> list[str]:
    """None is a silent agent's, and an empty one is a decoder's answer that can't be parsed."""
    if ranking is None:
        return [_SILENT] * len(LEVELS)
    return [item or _NOT_GIVEN for item in ranking] or ["?"] * len(LEVELS)


def _ranking(fields: Fields, agent: int, state: str) -> list[str | None]:
    return [fields[f"agent {agent} {state} {level}"] for level in LEVELS]


def _clashes(said: Fields, agent: int, state: str) -> Iterator[str]:
    """What one agent has revealed is what the other has heard, so the two must agree."""
    other, mirror = 3 - agent, _STATES[state == _STATES[0]]
    own, mirrored = _ranking(said, agent, state), _ranking(said, other, mirror)
    yield from (f"It puts {item} in more than one place." for item in _ITEMS if own.count(item) > 1)
    if own != mirrored and not {None, _SILENT} & {*own, *mirrored}:
        yield f"It differs from Agent {other}'s {mirror}s."


NEGOTIATIONTOM = TASKS.add(NegotiationToM())
