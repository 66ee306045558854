"""Finding the trained parts that belong to a model."""

import shlex
from collections.abc import Iterable
from typing import TypeVar

from tomviz.errors import TomvizError
from tomviz.results.agent import Agent
from tomviz.results.model import ModelInfo
from tomviz.results.reader import PriceReader, Reader

AnyPart = Agent | Reader | PriceReader
Trained = TypeVar("Trained", bound=AnyPart)


class UntrainedError(TomvizError):
    """A model lacks a part that `tomviz train` would make."""


def part_for(kind: type[Trained], model: str | ModelInfo, results: Iterable[object]) -> Trained:
    """The part of this kind that learned from most dialogues.

    A model's name is enough to refuse it before it loads. Once it has, pass its ModelInfo.
    """
    name = model if isinstance(model, str) else model.name
    parts = [result for result in results if isinstance(result, kind)]
    named = [part for part in parts if part.manifest.model.name == name]
    if not named:
        raise _untrained(kind.kind, name, {part.manifest.model.short_name for part in parts})
    if isinstance(model, str):
        return max(named, key=lambda part: len(part.manifest.trained_on))
    best = max(named, key=lambda part: (part.manifest.fits(model), len(part.manifest.trained_on)))
    require_fit(best, model)
    return best


def require_fit(part: AnyPart, model: ModelInfo) -> None:
    if not part.manifest.fits(model):
        own = part.manifest.model
        made_for = f"an earlier {own.short_name}" if own.name == model.name else own.short_name
        raise _untrained(part.kind, model.name, {made_for})


def _untrained(kind: str, model: str, made_for: set[str]) -> UntrainedError:
    others = f" What was made for {' or '.join(sorted(made_for))} fits no other model."
    return UntrainedError(
        f"The {kind} part hasn't been trained for {model}.{others if made_for else ''} "
        f"Run `{shlex.join(['tomviz', 'train', kind, '--model', model])}`."
    )
