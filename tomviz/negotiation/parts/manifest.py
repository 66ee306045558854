"""What every trained part records, and which model and scenario it fits."""

from dataclasses import dataclass, field

from tomviz.core.model import ModelInfo
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.scenarios.stored import StoredScenario, scenario_checksum
from tomviz.store.result import Result


@dataclass(frozen=True)
class TrainedManifest:
    """`trained_on` has the id of every dialogue that had any say in it."""

    model: ModelInfo
    checksum: str
    command: str
    trained_on: tuple[str, ...]
    scenario: StoredScenario = field(kw_only=True)
    scenario_checksum: str = field(kw_only=True)

    def covers(self, scenario: Scenario) -> bool:
        """A scenario whose items or script have changed since is another scenario."""
        return (scenario, scenario_checksum(scenario)) == (self.scenario, self.scenario_checksum)

    def fits(self, model: ModelInfo) -> bool:
        return self.model.fits(model)


class TrainedPart(Result):
    """Something that `tomviz train` makes for a negotiator."""

    reporter = "tomviz.negotiation.parts.report:PartReport"

    @property
    def extent(self) -> tuple[float, ...]:
        schedule = getattr(self.manifest, "schedule", None)
        return len(self.manifest.trained_on), schedule.steps if schedule else 0

    @property
    def is_private(self) -> bool:
        return bool(self.manifest.scenario.definition)
