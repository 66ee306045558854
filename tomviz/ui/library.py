"""The results that the pages may show, by kind and by model."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from tomviz.belief.rewrite.result import Rewriter
from tomviz.belief.teaching.result import BeliefAdapter
from tomviz.core.model import ModelInfo
from tomviz.errors import MissingError, TomvizError
from tomviz.evaluation.result import Scorecard
from tomviz.negotiation.agent.opponent import voice_of
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa.result import AimAdapter, Decoder, model_with_decoder
from tomviz.negotiation.parts.result import Trained, TrainedPart, find_trained
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import DEFAULT_STRENGTH, find_adapters
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.store import catalogue
from tomviz.store.catalogue import Kind
from tomviz.store.result import Result
from tomviz.ui.hosting import is_public


def results(kind: str = "") -> list[Result]:
    found = catalogue.all_results(kind)
    return [one for one in found if not one.is_private] if is_public() else found


def every(kind: type[Kind]) -> list[Kind]:
    """What ships comes first."""
    return [one for one in results(kind.kind) if isinstance(one, kind)]


def ranked(
    kind: type[Kind], model: str | None = None, where: Callable[[Kind], object] = bool
) -> list[Kind]:
    """The model's, or else every model's, with the best first."""
    return catalogue.ranked(kind, model, among=results(), where=where)


def scorecards(model: str, latent: bool = False) -> dict[str, Scorecard]:
    """The fullest test scores on each task, of the model's probes and dials or of its decoder."""
    used = _in_use(model, Decoder) if latent else _in_use(model, Agent, Probes, PriceProbes)
    in_use = {part.id for part in used}
    cards = [
        card
        for card in results()
        if isinstance(card, Scorecard)
        and card.manifest.part in in_use
        and card.manifest.split == Split.TEST
    ]
    cards.sort(key=lambda card: (card.manifest.strength == DEFAULT_STRENGTH, card.manifest.n))
    return {card.manifest.task: card for card in cards}


def trained(kind: type[Trained], model: str | ModelInfo) -> Trained:
    return find_trained(kind, model, results())


def voice(model: str, scenario: Scenario) -> Agent | Negotiator | None:
    with suppress(MissingError):
        return voice_of(model, results(), scenario)
    return None


def adapters(model: str, scenario: Scenario) -> dict[str, AimAdapter] | None:
    """None for a model with no decoder."""
    with suppress(MissingError):
        return find_adapters(model, results(), scenario)
    return None


def latent_model(model: str, scenario: Scenario) -> str:
    """This model, unless only others have a decoder."""
    return model_with_decoder(model, results(), scenario)


def trained_on(model: str, scenarios: Iterable[Scenario]) -> set[str]:
    """The dialogues that the model's probes or its decoder learned from."""
    used = (_in_use(model, Probes, PriceProbes, Decoder, scenario=one) for one in scenarios)
    return {name for part in chain(*used) for name in part.manifest.trained_on}


def model_names() -> list[str]:
    """Those that have any result, and the taught twin of each that has a belief adapter."""
    found = [one for one in results() if not isinstance(one, Rewriter)]
    taught = {f"{a.manifest.model.name}+{a.kind}" for a in found if isinstance(a, BeliefAdapter)}
    return sorted(taught | {model.name for one in found if (model := one.manifest.model)})


def problems() -> list[TomvizError]:
    return [] if is_public() else catalogue.problems()


def _in_use(
    model: str, *kinds: type[TrainedPart], scenario: Scenario | None = None
) -> Iterator[TrainedPart]:
    for kind in kinds:
        with suppress(MissingError):
            yield find_trained(kind, model, results(), scenario=scenario)
