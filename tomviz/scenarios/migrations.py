"""What keeps format 1 readable, and its ids the same. It knew one scenario with items."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator

from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.scenario import SCENARIOS, Ranking, Scenario

DEFAULT_SCENARIO = CAMPSITE
"""The scenario of whatever names none: a command, a transcript, or a file in format 1."""


def left_out_while(default: Scenario) -> object:
    return Field(exclude_if=lambda own: own == default)


StoredScenario = Annotated[
    Scenario,
    PlainValidator(lambda own: own if isinstance(own, Scenario) else SCENARIOS.find(str(own))),
    PlainSerializer(str),
    left_out_while(DEFAULT_SCENARIO),
]
"""A field that is saved as the scenario's name, and left out while it is the default."""


_Labels = Sequence[Ranking | None]


def spelled_rounds(rounds: Sequence[tuple[int, _Labels, _Labels]]) -> str:
    """A dialogue's rounds as its checksum spells them: their repr() when items were an enum."""

    def spelled(value: _Labels | Ranking | str | None) -> str:
        if isinstance(value, str):
            return f"<Item.{value.upper()}: '{value}'>"
        return "None" if value is None else f"({', '.join(map(spelled, value))})"

    each = [f"Round(turns={n}, desires={spelled(d)}, beliefs={spelled(b)})" for n, d, b in rounds]
    return f"({', '.join(each)}{',' if len(each) == 1 else ''})"
