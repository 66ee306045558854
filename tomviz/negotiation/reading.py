"""Reading a dialogue with a trained reader, on the bare model."""

from collections.abc import Iterable

from tomviz.data.dialogues import Dialogue, Scene
from tomviz.negotiation.desires import read_desires
from tomviz.negotiation.features import Layers, features_of
from tomviz.negotiation.intents import read_intents
from tomviz.negotiation.minds import Minds, Prices
from tomviz.negotiation.parts import part_for, require_fit
from tomviz.negotiation.prices import estimate_prices
from tomviz.results.reader import CampsiteProbes, PriceReader, Reader
from tomviz.serving.client import Client


def reader_kind(dialogue: Dialogue) -> type[Reader | PriceReader]:
    return PriceReader if dialogue.scene is Scene.BARGAIN else Reader


def read_dialogue(client: Client, dialogue: Dialogue, results: Iterable[object]) -> Minds | Prices:
    """With whichever of the model's readers suits its scene."""
    if dialogue.scene is Scene.BARGAIN:
        return read_prices(client, part_for(PriceReader, client.ready.model, results), dialogue)
    return read_minds(client, part_for(Reader, client.ready.model, results), dialogue)


def read_minds(client: Client, reader: Reader, dialogue: Dialogue, growing: bool = False) -> Minds:
    require_fit(reader, client.ready.model)
    features = features_of(client, dialogue, reader.manifest.layers, growing)
    return minds_from(reader.probes, dialogue, features)


def read_prices(client: Client, reader: PriceReader, dialogue: Dialogue) -> Prices:
    require_fit(reader, client.ready.model)
    features = features_of(client, dialogue, reader.manifest.layers)
    return estimate_prices(reader.probes, dialogue, features)


def minds_from(probes: CampsiteProbes, dialogue: Dialogue, features: Layers) -> Minds:
    orders, rankings = read_desires(probes.desires, dialogue, features)
    return Minds(orders, rankings, read_intents(probes.intents, features))
