"""Finding the trained parts that belong to a model."""

import shlex
from collections.abc import Iterable
from typing import TypeVar

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.model import ModelInfo
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.errors import TomvizError

AnyPart = Agent | Probes | PriceProbes | Decoder | Adapter
Trained = TypeVar("Trained", bound=AnyPart)


class UntrainedError(TomvizError):
    """A model lacks a part that `tomviz train` would make."""


def find_trained(kind: type[Trained], model: str | ModelInfo, results: Iterable[object]) -> Trained:
    """The part of this kind that learned from most dialogues, and for longest.

    A model's name is enough to refuse it before it loads. Once it has, pass its ModelInfo.
    """
    name = model if isinstance(model, str) else model.name
    parts = [result for result in results if isinstance(result, kind)]
    named = [part for part in parts if part.manifest.model.name == name]
    if not named:
        raise _untrained(kind.kind, name, {part.manifest.model.short_name for part in parts})
    if isinstance(model, str):
        return max(named, key=_schooling)
    best = max(named, key=lambda part: (part.manifest.fits(model), _schooling(part)))
    require_fit(best, model)
    return best


def model_with(kind: type[AnyPart], preferred: str, results: Iterable[object]) -> str:
    """`preferred`, unless only other models have a part of this kind."""
    names = [result.manifest.model.name for result in results if isinstance(result, kind)]
    return names[0] if names and preferred not in names else preferred


def spec_for(model: str | None, dtype: Dtype, results: Iterable[object], latent: bool) -> ModelSpec:
    """The model that was named, or else the default, or for LatentQA one that has a decoder."""
    usual = model_with(Decoder, DEFAULT_MODEL, results) if latent else DEFAULT_MODEL
    return ModelSpec(usual if model is None else model, dtype)


def require_fit(part: AnyPart, model: ModelInfo) -> None:
    if not part.manifest.fits(model):
        own = part.manifest.model
        made_for = f"an earlier {own.short_name}" if own.name == model.name else own.short_name
        raise _untrained(part.kind, model.name, {made_for})


def _schooling(part: AnyPart) -> tuple[int, int]:
    steps = part.manifest.schedule.steps if isinstance(part, Decoder | Adapter) else 0
    return len(part.manifest.trained_on), steps


def _untrained(kind: str, model: str, made_for: set[str]) -> UntrainedError:
    others = f" What was made for {' or '.join(sorted(made_for))} fits no other model."
    return UntrainedError(
        f"The {kind} part hasn't been trained for {model}.{others if made_for else ''} "
        f"Run `{shlex.join(['tomviz', 'train', kind, '--model', model])}`."
    )
