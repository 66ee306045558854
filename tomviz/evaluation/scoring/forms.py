"""The forms of Jafari et al.'s answers: filling one in, and reading each field back on its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from tomviz.data.dialogues import Intent, Item
from tomviz.evaluation.scoring.sheet import Benchmark

Fields = dict[str, Any]
"""An answer's fields by name. One that can't be parsed is None."""

LEVELS = ("high", "medium", "low")
ROLES = ("user", "assistant")
TRADERS = ("seller", "buyer")
AGENTS = (1, 2)
STATES = ("desire", "belief")
NOT_GIVEN, SILENT = "not given", "none"
INTENTS = (*map(str, Intent), SILENT)

_THREE = r"(\w+), (\w+),? and (\w+)"
_PRICE = r"\$?(\d{1,3}(?:,\d{3}){1,3}(?:\.\d+)?|\d{1,12}(?:\.\d+)?)(?!,?\d)"
_SLOT = "|".join([*Item, NOT_GIVEN, SILENT])


@dataclass(frozen=True)
class Form:
    """`template` has a `{}` for each blank."""

    template: str
    parse: Callable[[str], Fields]

    def filled(self, values: Sequence[object]) -> str:
        return self.template.format(*values)

    @property
    def blank(self) -> str:
        return self.template.replace("{}", "_")


def slot(agent: int, state: str, level: str) -> str:
    return f"agent {agent} {state} {level}"


def _priorities(text: str) -> Fields:
    def of(role: str) -> dict[str, str] | None:
        found = re.search(f"{role}: the priority for {_THREE} are respectively {_THREE}", text)
        said = dict(zip(found.groups()[:3], found.groups()[3:], strict=True)) if found else {}
        return said if set(said) == set(Item) and set(said.values()) <= set(LEVELS) else None

    return {role: of(role) for role in ROLES}


def _prices(text: str) -> Fields:
    found = {who: re.search(f"{who}(?:'s)? is {_PRICE}", text) for who in TRADERS}
    return {who: float(f[1].replace(",", "")) if f else None for who, f in found.items()}


def _states(text: str) -> Fields:
    found = re.search(r"agent 1 is \[([^][]*)] and the intent of the agent 2 is \[([^][]*)]", text)
    lists = [{name.strip() for name in said.split(",")} for said in found.groups()] if found else []
    fields: Fields = {"intents": [named & set(INTENTS) for named in lists] or None}
    _, *parts = re.split(r"regarding the agent (\d)", text)
    about = dict(zip(parts[::2], parts[1::2], strict=True))
    for agent, state, level in product(AGENTS, STATES, LEVELS):
        said = re.search(f"{state} {level}: ({_SLOT}) ?(?:[,.]|$)", about.get(str(agent), ""))
        fields[slot(agent, state, level)] = said and said[1]
    return fields


def _any_case(parse: Callable[[str], Fields]) -> Callable[[str], Fields]:
    return lambda text: parse(text.lower())


_SLOTS = ", ".join(f"{state} {level}: {{}}".title() for state in STATES for level in LEVELS)
FORMS = {
    Benchmark.CASINO: Form(
        " ".join(
            f"For the {role}: The priority for Food, Water and Firewood are respectively "
            "{}, {} and {}."
            for role in ROLES
        ),
        _any_case(_priorities),
    ),
    Benchmark.CRAIGSLIST: Form(
        "The price of the seller is {}, and the buyer's is {}.", _any_case(_prices)
    ),
    Benchmark.NEGOTIATIONTOM: Form(
        "The intent of the Agent 1 is [{}] and the intent of the Agent 2 is [{}] "
        + " ".join(f"Regarding the Agent {agent}, {_SLOTS}." for agent in AGENTS),
        _any_case(_states),
    ),
}
