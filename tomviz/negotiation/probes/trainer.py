"""Training the probes, and their control on the same dialogues with labels dealt at random."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.engine.run import Run
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.parts.result import TrainedManifest
from tomviz.negotiation.probes.desires import fit_desires
from tomviz.negotiation.probes.features import Captures, cost, layer_at
from tomviz.negotiation.probes.intents import fit_intents
from tomviz.negotiation.probes.prices import fit_prices
from tomviz.negotiation.probes.result import (
    PriceProbes,
    PriorityProbes,
    Probes,
    ProbesManifest,
)

# In sixteenths of the model. Lower layers validate worse, and higher ones would slow every chat.
DEPTHS = (8, 9, 10)
_FITTING_COST = 0.03  # of one fit, beside capturing

T = TypeVar("T")


def probed_layers(model: ModelInfo) -> tuple[int, ...]:
    return tuple(sorted({layer_at(model, depth) for depth in DEPTHS}))


def train_probes(
    run: Run, dialogues: Sequence[Dialogue], record: TrainedManifest, layers: tuple[int, ...]
) -> None:
    """Probes of priorities or of prices, whichever `dialogues` are about."""
    manifest = ProbesManifest(**vars(record), layers=layers)
    captures = Captures(run.job, run.client, dialogues, layers)
    run.meter.expect((1 + 2 * _FITTING_COST) * cost(dialogues))
    captures.take(run.meter)
    features = captures.of(layers)

    def labelled() -> Iterator[Sequence[Dialogue]]:
        run.meter.advance("Fitting the probes")
        yield dialogues
        run.meter.advance("Fitting the control", _FITTING_COST * cost(dialogues))
        yield with_shuffled_labels(dialogues)

    if record.scenario.is_priced:
        prices = (fit_prices(own, features) for own in labelled())
        PriceProbes(run.folder, manifest).save_fitted(*prices)
    else:
        probes = (
            PriorityProbes(fit_intents(own, features), fit_desires(own, features))
            for own in labelled()
        )
        Probes(run.folder, manifest).save_fitted(*probes)


def with_shuffled_labels(dialogues: Sequence[Dialogue], seed: int = 0) -> list[Dialogue]:
    """Every label stays as common as it was, and whatever had none still has none."""
    draws = np.random.default_rng(seed)

    def dealt(labels: Iterable[T | None]) -> Iterator[T]:
        present = [label for label in labels if label is not None]
        return (present[i] for i in draws.permutation(len(present)))

    intents = dealt(turn.intents for d in dialogues for turn in d.turns)
    rounds = dealt(one for d in dialogues for one in d.rounds)
    priorities, prices = dealt(d.priorities for d in dialogues), dealt(d.prices for d in dialogues)
    return [
        replace(
            d,
            turns=tuple(
                t if t.intents is None else replace(t, intents=next(intents)) for t in d.turns
            ),
            rounds=tuple(replace(next(rounds), turns=one.turns) for one in d.rounds),
            priorities=d.priorities and next(priorities),
            prices=d.prices and next(prices),
        )
        for d in dialogues
    ]
