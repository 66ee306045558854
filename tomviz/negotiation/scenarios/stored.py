"""How a stored result or a chat names its scenario."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from tomviz.errors import UnsupportedError
from tomviz.negotiation.scenarios.definitions import defined
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario
from tomviz.storage import digest


def stored_scenario(name: object) -> Scenario:
    if isinstance(name, dict):
        return defined(str(name.get("toml")))
    if str(name) not in SCENARIOS:
        raise UnsupportedError(
            f"This was made for the scenario {str(name)!r}. Add its file to TOMVIZ_PLUGINS."
        )
    return SCENARIOS[str(name)]


StoredScenario = Annotated[
    Scenario,
    PlainValidator(stored_scenario),
    PlainSerializer(lambda own: {"toml": own.definition} if own.definition else own.name),
]
"""A field that is saved as the scenario's name or TOML."""


def scenario_checksum(scenario: Scenario) -> str:
    """Of all in it that a trained artifact depends on."""
    issues = [(issue.item, issue.units, issue.aliases) for issue in scenario.issues]
    words = (scenario.heading, scenario.script_names, scenario.unit, scenario.unit_aliases)
    return digest(scenario.name, issues, words)[:16]
