"""Reading a dialogue with trained probes, on the bare model."""

from collections.abc import Iterable

from tomviz.artifacts.kinds.probes import PriceProbes, PriorityProbes, Probes
from tomviz.artifacts.lookup import find_trained, require_fit
from tomviz.artifacts.model import ModelInfo
from tomviz.data.dialogues import Dialogue
from tomviz.probes.desires import read_desires
from tomviz.probes.features import Layers, features_of
from tomviz.probes.intents import read_intents
from tomviz.probes.prices import estimate_prices
from tomviz.probes.states import MentalStates, Prices
from tomviz.runtime.client import Client


def probes_for(
    dialogue: Dialogue, model: str | ModelInfo, artifacts: Iterable[object]
) -> Probes | PriceProbes:
    """The model's probes for the dialogue's scenario."""
    if dialogue.scenario.is_priced:
        return find_trained(PriceProbes, model, artifacts, scenario=dialogue.scenario)
    return find_trained(Probes, model, artifacts, scenario=dialogue.scenario)


def read_dialogue(
    client: Client, dialogue: Dialogue, artifacts: Iterable[object]
) -> MentalStates | Prices:
    trained = probes_for(dialogue, client.ready.model, artifacts)
    if isinstance(trained, PriceProbes):
        return read_prices(client, trained, dialogue)
    return read_states(client, trained, dialogue)


def read_states(
    client: Client, trained: Probes, dialogue: Dialogue, growing: bool = False
) -> MentalStates:
    require_fit(trained, client.ready.model, dialogue.scenario)
    features = features_of(client, dialogue, trained.manifest.layers, growing)
    return states_from(trained.probes, dialogue, features)


def read_prices(client: Client, trained: PriceProbes, dialogue: Dialogue) -> Prices:
    require_fit(trained, client.ready.model, dialogue.scenario)
    features = features_of(client, dialogue, trained.manifest.layers)
    return estimate_prices(trained.probes, dialogue, features)


def states_from(probes: PriorityProbes, dialogue: Dialogue, features: Layers) -> MentalStates:
    orders, rankings = read_desires(probes.desires, dialogue, features)
    return MentalStates(orders, rankings, read_intents(probes.intents, features), dialogue.scenario)
