"""The results that the pages may show, by kind and by model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from tomviz.artifacts import catalogue
from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.belief import BeliefAdapter
from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.artifacts.kinds.concept import Concept
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.kinds.switch import Switch
from tomviz.artifacts.kinds.tournament import Tournament
from tomviz.artifacts.kinds.trace import Trace
from tomviz.artifacts.lookup import (
    Trained,
    TrainedArtifact,
    UntrainedError,
    find_trained,
    model_with_decoder,
)
from tomviz.artifacts.model import ModelInfo
from tomviz.concepts.collection import concepts_of
from tomviz.data.dialogues import Split
from tomviz.data.sources import NAMED
from tomviz.errors import TomvizError
from tomviz.scenarios.scenario import Scenario
from tomviz.steering.settings import DEFAULT_STRENGTH
from tomviz.steering.speaker import find_adapters
from tomviz.ui.hosting import is_public


def results() -> list[Artifact]:
    return _results()[0]


def studies() -> list[Study]:
    return [result for result in _results()[0] if isinstance(result, Study)]


def accuracies() -> list[Accuracy]:
    return [result for result in _results()[0] if isinstance(result, Accuracy)]


def traces() -> list[Trace]:
    return [result for result in _results()[0] if isinstance(result, Trace)]


def switches() -> list[Switch]:
    return [result for result in _results()[0] if isinstance(result, Switch)]


def longest_tournament(model: str) -> Tournament | None:
    own = (t for t in results() if isinstance(t, Tournament) and t.manifest.model.name == model)
    return max(own, key=lambda one: len(one.games), default=None)


def concepts(model: str) -> list[Concept]:
    return concepts_of(model, _results()[0])


def comparisons() -> list[Comparison]:
    return [result for result in _results()[0] if isinstance(result, Comparison)]


def scorecards(model: str, latent: bool = False) -> dict[str, Scorecard]:
    """The fullest test scores on each task, of the model's probes and dials or of its decoder."""
    used = _in_use(model, Decoder) if latent else _in_use(model, Agent, Probes, PriceProbes)
    in_use = {artifact.id for artifact in used}
    cards = [
        card
        for card in _results()[0]
        if isinstance(card, Scorecard)
        and card.manifest.part in in_use
        and card.manifest.split == Split.TEST
    ]
    cards.sort(key=lambda card: (card.manifest.strength == DEFAULT_STRENGTH, card.manifest.n))
    return {card.manifest.task: card for card in cards}


def trained(kind: type[Trained], model: str | ModelInfo) -> Trained:
    return find_trained(kind, model, _results()[0])


def has(kind: type[TrainedArtifact], model: str, scenario: Scenario) -> bool:
    return any(_in_use(model, kind, scenario=scenario))


def adapters(model: str, scenario: Scenario) -> dict[str, Adapter] | None:
    """None for a model with no decoder."""
    with suppress(UntrainedError):
        return find_adapters(model, _results()[0], scenario)
    return None


def latent_model(model: str, scenario: Scenario) -> str:
    """This model, unless only others have a decoder."""
    return model_with_decoder(model, _results()[0], scenario)


def trained_on(model: str, scenarios: Iterable[Scenario]) -> set[str]:
    """The dialogues that the model's probes or its decoder learned from."""
    used = (_in_use(model, Probes, PriceProbes, Decoder, scenario=one) for one in scenarios)
    return {name for artifact in chain(*used) for name in artifact.manifest.trained_on}


def model_names() -> list[str]:
    """Those that have any result, and the taught twin of each that has a belief adapter."""
    found = results()
    taught = {f"{a.manifest.model.name}+{a.kind}" for a in found if isinstance(a, BeliefAdapter)}
    return sorted(taught | {model.name for one in found if (model := one.manifest.model)})


def problems() -> list[TomvizError]:
    return _results()[1]


def _in_use(
    model: str, *kinds: type[TrainedArtifact], scenario: Scenario | None = None
) -> Iterator[TrainedArtifact]:
    for kind in kinds:
        with suppress(UntrainedError):
            yield find_trained(kind, model, results(), scenario=scenario)


def _results() -> tuple[list[Artifact], list[TomvizError]]:
    found, problems = catalogue.all_artifacts()
    return (
        ([result for result in found if not _is_private(result)], [])
        if is_public()
        else (found, problems)
    )


def _is_private(result: Artifact) -> bool:
    """Whether it came from the host's own stories, pairs, scenario, question or plugin."""
    match result:
        case Study():
            return result.manifest.data.source not in NAMED
        case Accuracy() | Trace() | Switch():
            return result.manifest.source not in NAMED
        case Agent() | Probes() | Decoder() | Adapter() if result.manifest.scenario.definition:
            return True
        case Concept():
            return not catalogue.is_shipped(result)
        case Adapter():
            return not result.manifest.aim.label
        case _:
            return not type(result).__module__.startswith("tomviz.")
