"""What every trained artifact records, and which model and scenario it fits."""

from dataclasses import dataclass, field
from pathlib import Path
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
        """A Hub model keeps its artifacts across revisions, which mostly mend its card.

        A local folder's revision changes when its files do, and then so may its weights.
        """
        own, local = self.model, Path(model.name).is_absolute()
        alike = (own.name, own.n_layers, own.width) == (model.name, model.n_layers, model.width)
        return alike and (not local or own.revision == model.revision)
