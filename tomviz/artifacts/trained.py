"""What every trained artifact records, and which model and scenario it fits."""

from dataclasses import dataclass, field
from typing import Annotated

from tomviz.artifacts.model import ModelInfo
from tomviz.scenarios.migrations import (
    DEFAULT_SCENARIO,
    StoredScenario,
    left_out_while,
    scenario_checksum,
)
from tomviz.scenarios.scenario import Scenario


@dataclass(frozen=True)
class TrainedManifest:
    """`trained_on` has the id of every dialogue that had any say in it."""

    model: ModelInfo
    checksum: str
    command: str
    trained_on: tuple[str, ...]
    scenario: StoredScenario = field(default=DEFAULT_SCENARIO, kw_only=True)
    scenario_checksum: Annotated[str, left_out_while("")] = field(default="", kw_only=True)

    def covers(self, scenario: Scenario) -> bool:
        """A scenario whose items or script have changed since is another scenario."""
        return (scenario, scenario_checksum(scenario)) == (self.scenario, self.scenario_checksum)

    def fits(self, model: ModelInfo) -> bool:
        return self.model.fits(model)
