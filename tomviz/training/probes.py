"""Training the readers, each with its shuffled-label control."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.probes import (
    PriceProbes,
    PriorityProbes,
    Probes,
    ProbesManifest,
    save_reader,
)
from tomviz.artifacts.progress import Meter
from tomviz.artifacts.trained import TrainedManifest
from tomviz.data.dialogues import Dialogue, Scene
from tomviz.probes.capture import Captures, cost, layer_at
from tomviz.probes.desires import fit_desires
from tomviz.probes.intents import fit_intents
from tomviz.probes.prices import fit_prices
from tomviz.probes.shuffling import with_shuffled_labels
from tomviz.runtime.client import Client

# In sixteenths of the model. Lower layers validate worse, and higher ones would slow every chat.
_DEPTHS = (8, 9, 10)
_FITTING_COST = 0.03  # of one fit, beside capturing


def train_probes(
    job: Job,
    client: Client,
    dialogues: Sequence[Dialogue],
    folder: Path,
    record: TrainedManifest,
    meter: Meter,
) -> None:
    """A reader of campers or of prices, whichever `dialogues` are about."""
    layers = tuple(sorted({layer_at(record.model, depth) for depth in _DEPTHS}))
    manifest = ProbesManifest(**vars(record), layers=layers)
    captures = Captures(job, client, dialogues, layers)
    meter.expect((1 + 2 * _FITTING_COST) * cost(dialogues))
    captures.take(meter)
    features = captures.of(layers)

    def labelled() -> Iterator[Sequence[Dialogue]]:
        meter.advance("Fitting the probes")
        yield dialogues
        meter.advance("Fitting the control", _FITTING_COST * cost(dialogues))
        yield with_shuffled_labels(dialogues)

    if dialogues[0].scene is Scene.BARGAIN:
        prices = (fit_prices(own, features) for own in labelled())
        save_reader(PriceProbes(folder, manifest, *prices))
    else:
        probes = (
            PriorityProbes(fit_intents(own, features), fit_desires(own, features))
            for own in labelled()
        )
        save_reader(Probes(folder, manifest, *probes))
