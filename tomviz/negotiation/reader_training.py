"""Training the readers, each with its shuffled-label control."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tomviz.data.dialogues import Dialogue, Scene
from tomviz.negotiation.capture import Captures, cost, layer_at
from tomviz.negotiation.desires import fit_desires
from tomviz.negotiation.intents import fit_intents
from tomviz.negotiation.prices import fit_prices
from tomviz.negotiation.shuffling import with_shuffled_labels
from tomviz.results.jobs import Job
from tomviz.results.parts import PartManifest
from tomviz.results.progress import Meter
from tomviz.results.reader import CampsiteProbes, PriceReader, Reader, ReaderManifest, save_reader
from tomviz.serving.client import Client

# In sixteenths of the model. Lower layers validate worse, and higher ones would slow every chat.
_DEPTHS = (8, 9, 10)
_FITTING_COST = 0.03  # of one fit, beside capturing


def train_reader(
    job: Job,
    client: Client,
    dialogues: Sequence[Dialogue],
    folder: Path,
    record: PartManifest,
    meter: Meter,
) -> None:
    """A reader of campers or of prices, whichever `dialogues` are about."""
    layers = tuple(sorted({layer_at(record.model, depth) for depth in _DEPTHS}))
    manifest = ReaderManifest(**vars(record), layers=layers)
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
        save_reader(PriceReader(folder, manifest, *prices))
    else:
        probes = (
            CampsiteProbes(fit_intents(own, features), fit_desires(own, features))
            for own in labelled()
        )
        save_reader(Reader(folder, manifest, *probes))
