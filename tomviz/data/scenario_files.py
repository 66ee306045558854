"""A scenario by its name, or from a person's TOML file."""

from tomviz.data.files import existing_file, read_text
from tomviz.errors import prefixed
from tomviz.scenarios.definitions import defined
from tomviz.scenarios.scenario import SCENARIOS, Scenario


def is_definition(name: str) -> bool:
    return name.lower().endswith(".toml")


def find_scenario(name: str) -> Scenario:
    if not is_definition(name):
        return SCENARIOS.find(name)
    path = existing_file(name)
    with prefixed(f"Can't use {path}."):
        return defined(read_text(path))
