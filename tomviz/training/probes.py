"""Training the probes, with their shuffled-label control."""

from collections.abc import Iterator, Sequence
from typing import Any

from tomviz.artifacts.kinds.probes import (
    PriceProbes,
    PriceProbesManifest,
    PriorityProbes,
    Probes,
    ProbesManifest,
)
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data.dialogues import Dialogue
from tomviz.probes.capture import Captures, cost, layer_at
from tomviz.probes.desires import fit_desires
from tomviz.probes.intents import fit_intents
from tomviz.probes.prices import fit_prices
from tomviz.probes.shuffling import with_shuffled_labels
from tomviz.runtime.jobs import Run

# In sixteenths of the model. Lower layers validate worse, and higher ones would slow every chat.
DEPTHS = (8, 9, 10)
_FITTING_COST = 0.03  # of one fit, beside capturing


def probed_layers(model: ModelInfo) -> tuple[int, ...]:
    return tuple(sorted({layer_at(model, depth) for depth in DEPTHS}))


def train_probes(
    run: Run, dialogues: Sequence[Dialogue], record: TrainedManifest, layers: tuple[int, ...]
) -> None:
    """Probes of priorities or of prices, whichever `dialogues` are about."""
    fields: dict[str, Any] = vars(record) | {"layers": layers}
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
        PriceProbes(run.folder, PriceProbesManifest(**fields)).save_fitted(*prices)
    else:
        probes = (
            PriorityProbes(fit_intents(own, features), fit_desires(own, features))
            for own in labelled()
        )
        Probes(run.folder, ProbesManifest(**fields)).save_fitted(*probes)
