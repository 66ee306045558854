"""What keeps format 1 readable, and its ids the same. It named no scenario."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator

from tomviz.errors import UnsupportedError
from tomviz.scenarios.bargain import BARGAIN
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.definitions import defined
from tomviz.scenarios.scenario import SCENARIOS, Ranking, Scenario
from tomviz.storage import digest

FORMAT_1_SCENARIOS = (CAMPSITE, BARGAIN)
"""Those that the published datasets are about, which no command needs to be told."""

DEFAULT_SCENARIO = CAMPSITE
"""The scenario of whatever names none: a command, a transcript, or a file in format 1."""


def stored_scenario(name: object) -> Scenario:
    if isinstance(name, dict):
        return defined(str(name.get("toml")))
    if str(name) not in SCENARIOS:
        raise UnsupportedError(
            f"This was made for the scenario {str(name)!r}. Add its file to TOMVIZ_PLUGINS."
        )
    return SCENARIOS[str(name)]


def left_out_while(default: object) -> object:
    return Field(exclude_if=lambda own: own == default)


StoredScenario = Annotated[
    Scenario,
    PlainValidator(stored_scenario),
    PlainSerializer(lambda own: {"toml": own.definition} if own.definition else own.name),
    left_out_while(DEFAULT_SCENARIO),
]
"""A field that is saved as the scenario's name or TOML, and left out while it is the default."""


def scenario_checksum(scenario: Scenario) -> str:
    """Of all in it that a trained artifact depends on. Format 1's two scenarios have none."""
    issues = [(issue.item, issue.units, issue.aliases) for issue in scenario.issues]
    words = (scenario.heading, scenario.script_names, scenario.unit, scenario.unit_aliases)
    checksum = digest(scenario.name, issues, words)[:16]
    return "" if checksum in _FORMAT_1_CHECKSUMS else checksum


_FORMAT_1_CHECKSUMS = ("530fff7ce4f6ae04", "56e12258db2938a2")
_Labels = Sequence[Ranking | None]


def spelled_rounds(rounds: Sequence[tuple[int, _Labels, _Labels]]) -> str:
    """A dialogue's rounds as its checksum spells them: their repr() when items were an enum."""

    def spelled(value: _Labels | Ranking | str | None) -> str:
        if isinstance(value, str):
            return f"<Item.{value.upper()}: '{value}'>"
        return "None" if value is None else f"({', '.join(map(spelled, value))})"

    each = [f"Round(turns={n}, desires={spelled(d)}, beliefs={spelled(b)})" for n, d, b in rounds]
    return f"({', '.join(each)}{',' if len(each) == 1 else ''})"
