"""Reading a dialogue with a trained reader, on the bare model."""

from collections.abc import Iterable

from tomviz.artifacts.kinds.probes import PriceProbes, PriorityProbes, Probes
from tomviz.artifacts.lookup import find_trained, require_fit
from tomviz.data.dialogues import Dialogue, Scene
from tomviz.probes.desires import read_desires
from tomviz.probes.features import Layers, features_of
from tomviz.probes.intents import read_intents
from tomviz.probes.prices import estimate_prices
from tomviz.probes.states import MentalStates, Prices
from tomviz.runtime.client import Client


def probes_kind(dialogue: Dialogue) -> type[Probes | PriceProbes]:
    return PriceProbes if dialogue.scene is Scene.BARGAIN else Probes


def read_dialogue(
    client: Client, dialogue: Dialogue, results: Iterable[object]
) -> MentalStates | Prices:
    """With whichever of the model's readers suits its scene."""
    if dialogue.scene is Scene.BARGAIN:
        return read_prices(client, find_trained(PriceProbes, client.ready.model, results), dialogue)
    return read_states(client, find_trained(Probes, client.ready.model, results), dialogue)


def read_states(
    client: Client, reader: Probes, dialogue: Dialogue, growing: bool = False
) -> MentalStates:
    require_fit(reader, client.ready.model)
    features = features_of(client, dialogue, reader.manifest.layers, growing)
    return states_from(reader.probes, dialogue, features)


def read_prices(client: Client, reader: PriceProbes, dialogue: Dialogue) -> Prices:
    require_fit(reader, client.ready.model)
    features = features_of(client, dialogue, reader.manifest.layers)
    return estimate_prices(reader.probes, dialogue, features)


def states_from(probes: PriorityProbes, dialogue: Dialogue, features: Layers) -> MentalStates:
    orders, rankings = read_desires(probes.desires, dialogue, features)
    return MentalStates(orders, rankings, read_intents(probes.intents, features))
