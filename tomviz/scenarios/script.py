"""The older spelling of `Scenario.script`."""

from collections.abc import Iterable

from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.scenario import Scenario, Spoken


def lines(turns: Iterable[Spoken], scene: Scenario = CAMPSITE) -> tuple[str, ...]:
    return scene.script(turns)


def cue(speaker: int, scene: Scenario = CAMPSITE) -> str:
    return scene.line_start(speaker)


def name(speaker: int, scene: Scenario = CAMPSITE) -> str:
    return scene.script_names[speaker]
