"""Finding the trained parts that belong to a model."""

import shlex
from collections.abc import Iterable
from typing import TypeVar

from tomviz.core.model import ModelInfo
from tomviz.errors import MissingError
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.manifest import TrainedPart
from tomviz.negotiation.probes.result import PriceProbes
from tomviz.negotiation.scenarios.builtin import BARGAIN, DEFAULT_SCENARIO, PUBLISHED
from tomviz.negotiation.scenarios.definitions import as_argument
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.store.catalogue import find, on_damage, ranked
from tomviz.store.result import Result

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
    With no `scenario`, it is for the one that `tomviz train` uses by default.
    """
    scenario = scenario or (BARGAIN if kind is PriceProbes else DEFAULT_SCENARIO)
    among = [find(kind, name=name, among=results)] if name else results
    trained = ranked(kind, among=among, where=lambda one: one.manifest.covers(scenario))
    if not (own := ranked(kind, model, among=trained)):
        wanted = model if isinstance(model, str) else model.name
        raise _untrained(kind, wanted, scenario, {one.manifest.model.short_name for one in trained})
    if isinstance(model, ModelInfo):
        require_fit(own[0], model)
    return own[0]


def model_with_decoder(preferred: str, results: Iterable[object], scenario: Scenario) -> str:
    """`preferred`, unless only other models have a decoder for that scenario."""
    decoders = (one.manifest for one in results if isinstance(one, Decoder))
    names = [manifest.model.name for manifest in decoders if manifest.covers(scenario)]
    return names[0] if names and preferred not in names else preferred


def require_fit(artifact: TrainedPart, model: ModelInfo, scenario: Scenario | None = None) -> None:
    kind, manifest = type(artifact), artifact.manifest
    if scenario and not manifest.covers(scenario):
        raise _untrained(kind, model.name, scenario, set())
    if not manifest.fits(model):
        own = manifest.model
        made_for = f"an earlier {own.short_name}" if own.name == model.name else own.short_name
        raise _untrained(kind, model.name, manifest.scenario, {made_for})


def _untrained(
    kind: type[Result], model: str, scenario: Scenario, made_for: set[str]
) -> MissingError:
    command, where = ["tomviz", "train", kind.kind, "--model", model], ""
    if scenario not in PUBLISHED:
        command += ["--scenario", as_argument(scenario)]
        where = f" on the {scenario} scenario"
    others = f" What was made for {' or '.join(sorted(made_for))} fits no other model."
    lack = f"The {kind.kind} part hasn't been trained for {model}{where}."
    return MissingError(
        f"{on_damage(kind.kind)}{lack}{others if made_for else ''} Run `{shlex.join(command)}`."
    )
