"""Finding the trained artifacts that belong to a model."""

import shlex
from collections.abc import Iterable
from typing import TypeVar

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.catalogue import all_artifacts, find_study, on_damage, studies_of
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.belief import BeliefAdapter
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.model import ModelInfo, short_name, split_name
from tomviz.errors import TomvizError
from tomviz.scenarios.bargain import BARGAIN
from tomviz.scenarios.definitions import as_argument
from tomviz.scenarios.migrations import DEFAULT_SCENARIO, FORMAT_1_SCENARIOS
from tomviz.scenarios.scenario import Scenario

TrainedArtifact = Agent | Probes | PriceProbes | Decoder | Adapter
Trained = TypeVar("Trained", bound=TrainedArtifact)


class UntrainedError(TomvizError):
    """A model lacks an artifact that `tomviz train` would make."""


def find_trained(
    kind: type[Trained],
    model: str | ModelInfo,
    results: Iterable[object],
    name: str | None = None,
    scenario: Scenario | None = None,
) -> Trained:
    """The one whose id contains `name`, or else the one that trained on most, longest and last.

    A model's name is enough to refuse it before it loads. Once it has, pass its ModelInfo.
    With no `scenario`, it is for the one that `tomviz train` uses by default.
    """
    wanted = model if isinstance(model, str) else model.name
    trained = [result for result in results if isinstance(result, kind)]
    if name:
        trained = [_named(kind.kind, name, trained)]
    scenario = scenario or (BARGAIN if kind is PriceProbes else DEFAULT_SCENARIO)
    trained = [one for one in trained if one.manifest.covers(scenario)]
    own = [one for one in trained if one.manifest.model.name == wanted]
    if not own:
        raise _untrained(kind, wanted, scenario, {one.manifest.model.short_name for one in trained})
    if isinstance(model, str):
        return max(own, key=_preference)
    best = max(own, key=lambda one: (one.manifest.fits(model), _preference(one)))
    require_fit(best, model)
    return best


def find_belief_adapter(taught: str) -> BeliefAdapter:
    """The one that a taught model's name asks for: by its id, or else the longest trained."""
    stock, wanted = split_name(taught)
    found = [
        one
        for one in all_artifacts()[0]
        if isinstance(one, BeliefAdapter)
        and one.manifest.model.name == stock
        and wanted in (one.kind, one.id)
    ]
    if not found:
        command = shlex.join(["tomviz", "train", "belief", "--model", stock])
        lack = f"{short_name(stock)} has no adapter {wanted!r}. Run `{command}`."
        raise UntrainedError(on_damage(BeliefAdapter.kind) + lack)
    return max(found, key=lambda one: (one.manifest.schedule.steps, one.saved_at))


def find_taught_study(name: str, adapter: str) -> Study:
    """The study with that adapter whose id contains `name`, or else the named one's taught twin."""
    artifacts, adapter = all_artifacts()[0], adapter.lower()
    named = [
        one
        for one in artifacts
        if isinstance(one, Study)
        and name.lower() in one.id
        and split_name(one.manifest.model.name)[1] == adapter
    ]
    if len(named) == 1:
        return named[0]
    stock = find_study(name).manifest
    model = f"{split_name(stock.model.name)[0]}+{adapter}"
    if twins := studies_of(artifacts, model, stock.data.source, stock.data.condition):
        return twins[0]
    command = f"{stock.command} {shlex.join(['--adapter', adapter])}"
    lack = f"The taught model has no study of those stories. Run `{command}`."
    raise TomvizError(on_damage(Study.kind) + lack)


def model_with_decoder(preferred: str, results: Iterable[object], scenario: Scenario) -> str:
    """`preferred`, unless only other models have a decoder for that scenario."""
    decoders = (one.manifest for one in results if isinstance(one, Decoder))
    names = [manifest.model.name for manifest in decoders if manifest.covers(scenario)]
    return names[0] if names and preferred not in names else preferred


def require_fit(
    artifact: TrainedArtifact, model: ModelInfo, scenario: Scenario | None = None
) -> None:
    kind, manifest = type(artifact), artifact.manifest
    if scenario and not manifest.covers(scenario):
        raise _untrained(kind, model.name, scenario, set())
    if not manifest.fits(model):
        own = manifest.model
        made_for = f"an earlier {own.short_name}" if own.name == model.name else own.short_name
        raise _untrained(kind, model.name, manifest.scenario, {made_for})


def _named(kind: str, name: str, trained: list[Trained]) -> Trained:
    matches = [one for one in trained if name.lower() in one.id]
    if len(matches) != 1:
        ids = ", ".join(one.id for one in matches or trained) or "none"
        lack = f"{name!r} must fit the id of one {kind}. There are: {ids}."
        raise TomvizError(on_damage(kind) + lack)
    return matches[0]


def _preference(trained: TrainedArtifact) -> tuple[int, int, float]:
    steps = trained.manifest.schedule.steps if isinstance(trained, Decoder | Adapter) else 0
    return len(trained.manifest.trained_on), steps, trained.saved_at


def _untrained(
    kind: type[Artifact], model: str, scenario: Scenario, made_for: set[str]
) -> UntrainedError:
    command, where = ["tomviz", "train", kind.kind, "--model", model], ""
    if scenario not in FORMAT_1_SCENARIOS:
        command += ["--scenario", as_argument(scenario)]
        where = f" on the {scenario} scenario"
    others = f" What was made for {' or '.join(sorted(made_for))} fits no other model."
    lack = f"The {kind.kind} part hasn't been trained for {model}{where}."
    return UntrainedError(
        f"{on_damage(kind.kind)}{lack}{others if made_for else ''} Run `{shlex.join(command)}`."
    )
