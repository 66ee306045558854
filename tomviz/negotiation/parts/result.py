"""What every trained part records, and finding the one that fits a model and a scenario."""

import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from tomviz.core.model import ModelInfo
from tomviz.errors import MissingError
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO, PUBLISHED
from tomviz.negotiation.scenarios.definitions import StoredScenario, as_argument, scenario_checksum
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.store.catalogue import find, on_damage, ranked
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


class TrainedPart(Result):
    """Something that `tomviz train` makes for a negotiator, by default in `usual_scenario`."""

    reporter = "tomviz.negotiation.parts.report:PartReport"
    usual_scenario = DEFAULT_SCENARIO

    @property
    def extent(self) -> tuple[float, ...]:
        schedule = getattr(self.manifest, "schedule", None)
        return len(self.manifest.trained_on), schedule.steps if schedule else 0

    @property
    def is_private(self) -> bool:
        return bool(self.manifest.scenario.definition)


Trained = TypeVar("Trained", bound=TrainedPart)


def find_trained(
    kind: type[Trained],
    model: str | ModelInfo,
    results: Iterable[object],
    name: str | None = None,
    scenario: Scenario | None = None,
) -> Trained:
    """The one whose id contains `name`, or else the one that trained on most, longest and last.

    A model's name is enough to refuse it before it loads. Once it has, pass its ModelInfo.
    With no `scenario`, it is for the kind's usual one.
    """
    scenario = scenario or kind.usual_scenario
    among = [find(kind, name=name, among=results)] if name else results
    trained = ranked(kind, among=among, where=lambda one: one.manifest.covers(scenario))
    if not (own := ranked(kind, model, among=trained)):
        wanted = model if isinstance(model, str) else model.name
        raise untrained(kind, wanted, scenario, {one.manifest.model.short_name for one in trained})
    if isinstance(model, ModelInfo):
        require_fit(own[0], model)
    return own[0]


def require_fit(part: TrainedPart, model: ModelInfo, scenario: Scenario | None = None) -> None:
    kind, manifest = type(part), part.manifest
    if scenario and not manifest.covers(scenario):
        raise untrained(kind, model.name, scenario)
    if not manifest.model.fits(model):
        own = manifest.model
        made_for = f"an earlier {own.short_name}" if own.name == model.name else own.short_name
        raise untrained(kind, model.name, manifest.scenario, {made_for})


def untrained(
    kind: type[Result], model: str, scenario: Scenario, made_for: Collection[str] = ()
) -> MissingError:
    """It says how to train the part. `made_for` are the other models that have one."""
    command, where = ["tomviz", "train", kind.kind, "--model", model], ""
    if scenario not in PUBLISHED:
        command += ["--scenario", as_argument(scenario)]
        where = f" on the {scenario} scenario"
    others = f" What was made for {' or '.join(sorted(made_for))} fits no other model."
    lack = f"The {kind.kind} part hasn't been trained for {model}{where}."
    return MissingError(
        f"{on_damage(kind.kind)}{lack}{others if made_for else ''} Run `{shlex.join(command)}`."
    )
