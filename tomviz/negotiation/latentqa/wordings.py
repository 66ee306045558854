"""The kinds of question that a light decoder learns in its second stage, and their wordings."""

import re
import tomllib
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic


class Kind(StrEnum):
    MOST = auto()
    LEAST = auto()
    SECOND = auto()
    ORDER = auto()
    PREFER = auto()
    GIVE_UP = auto()
    WHO = auto()
    WHO_LEAST = auto()
    IS_MOST = auto()
    IS_LEAST = auto()
    WOULD_GIVE = auto()
    BELIEF = auto()
    BELIEF_LEAST = auto()
    IS_BELIEF = auto()
    WHY = auto()
    INTENT = auto()
    REVEALED = auto()
    OTHER = auto()


_SET_QUESTIONS = {
    Kind.MOST: Topic.DESIRE,
    Kind.BELIEF: Topic.BELIEF,
    Kind.ORDER: Topic.ORDER,
    Kind.REVEALED: Topic.REVEALED,
    Kind.INTENT: Topic.INTENT,
}
_SET_SHARE = 0.2  # of those kinds' questions, since scorers and adapters ask nothing else
_OPENER_SHARE = 0.1
_CARELESS_SHARE = 0.15
_CHOICE = re.compile(r"\(([^()]*)\)|<(\w+)>")


@cache
def definitions() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def draw_kind(draws: np.random.Generator) -> Kind:
    weights = np.array([definitions()["kinds"][kind]["weight"] for kind in Kind])
    return list(Kind)[draws.choice(len(Kind), p=weights / weights.sum())]


def draw_wording(kind: Kind, draws: np.random.Generator) -> str:
    """Now and then it has an opener, or is typed with no capital and no question mark."""
    if kind in _SET_QUESTIONS and draws.random() < _SET_SHARE:
        return PHRASINGS[_SET_QUESTIONS[kind]][0]
    text = str(draws.choice(definitions()["kinds"][kind]["wordings"]))
    while found := _CHOICE.search(text):
        text = str(draws.choice(_filled(found)))
    if draws.random() < _OPENER_SHARE:
        text = f"{draws.choice(definitions()['openers'])}{text[0].lower()}{text[1:]}"
    return text.lower().rstrip("?.") if draws.random() < _CARELESS_SHARE else text


def all_wordings(kind: Kind) -> set[str]:
    """Every one that can be drawn, apart from its opener and its carelessness."""
    unfilled = list(definitions()["kinds"][kind]["wordings"])
    wordings = set(PHRASINGS[_SET_QUESTIONS[kind]] if kind in _SET_QUESTIONS else ())
    while unfilled:
        if found := _CHOICE.search(text := unfilled.pop()):
            unfilled += _filled(found)
        else:
            wordings.add(text)
    return wordings


def _filled(choice: re.Match[str]) -> list[str]:
    """Its text with each option in the choice's place."""
    options = definitions()["words"][choice[2]] if choice[2] else choice[1].split("|")
    before, after = choice.string[: choice.start()], choice.string[choice.end() :]
    return [before + option + after for option in options]
