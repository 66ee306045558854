"""Reading both speakers after every turn of a dialogue, with trained probes on the bare model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.parts.result import find_trained, require_fit
from tomviz.negotiation.probes.desires import Desire, in_words, read_desires
from tomviz.negotiation.probes.features import Layers, features_of
from tomviz.negotiation.probes.intents import likely_intents, read_intents
from tomviz.negotiation.probes.prices import Prices, estimate_prices
from tomviz.negotiation.probes.result import PriceProbes, PriorityProbes, Probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.scenario import Scenario


@dataclass(frozen=True)
class MentalStates:
    """`orders` and `rankings` are [turns, speakers, chances], and `intents` [turns, intents]."""

    orders: np.ndarray
    rankings: np.ndarray
    intents: np.ndarray
    scenario: Scenario = DEFAULT_SCENARIO

    def desire(self, turn: int, speaker: int) -> Desire:
        return Desire(self.orders[turn, speaker], self.rankings[turn, speaker], self.scenario)

    def intents_of(self, turn: int) -> dict[Intent, float]:
        """The turn's likely intents with their chances, the likeliest first."""
        chances = self.intents[turn]
        likely = likely_intents(chances)
        return {list(Intent)[i]: float(chances[i]) for i in np.argsort(-chances) if likely[i]}


def probes_for(
    dialogue: Dialogue, model: str | ModelInfo, results: Iterable[object]
) -> Probes | PriceProbes:
    """The model's probes for the dialogue's scenario."""
    if dialogue.scenario.is_priced:
        return find_trained(PriceProbes, model, results, scenario=dialogue.scenario)
    return find_trained(Probes, model, results, scenario=dialogue.scenario)


def read_dialogue(
    client: Client, dialogue: Dialogue, results: Iterable[object]
) -> MentalStates | Prices:
    trained = probes_for(dialogue, client.ready.model, results)
    return reading_from(trained, dialogue, features_of(client, dialogue, trained.manifest.layers))


def read_states(
    client: Client, trained: Probes, dialogue: Dialogue, growing: bool = False
) -> MentalStates:
    require_fit(trained, client.ready.model, dialogue.scenario)
    features = features_of(client, dialogue, trained.manifest.layers, growing)
    return states_from(trained.probes, dialogue, features)


def reading_from(
    trained: Probes | PriceProbes, dialogue: Dialogue, features: Layers
) -> MentalStates | Prices:
    if isinstance(trained, PriceProbes):
        return estimate_prices(trained.probes, dialogue, features)
    return states_from(trained.probes, dialogue, features)


def states_from(probes: PriorityProbes, dialogue: Dialogue, features: Layers) -> MentalStates:
    orders, rankings = read_desires(probes.desires, dialogue, features)
    return MentalStates(orders, rankings, read_intents(probes.intents, features), dialogue.scenario)


def read_all(
    client: Client, dialogues: Iterable[Dialogue], results: Sequence[object]
) -> pd.DataFrame:
    def read(dialogue: Dialogue) -> pd.DataFrame:
        return reading_table(dialogue, read_dialogue(client, dialogue, results))

    return pd.concat(client.map(read, dialogues), ignore_index=True)


def reading_table(dialogue: Dialogue, reading: MentalStates | Prices) -> pd.DataFrame:
    """A row for each turn and speaker. `said` and `intents` are in the row of whoever spoke."""
    return pd.DataFrame(_rows(dialogue, reading))


def _rows(dialogue: Dialogue, reading: MentalStates | Prices) -> Iterator[dict[str, object]]:
    for at, turn in enumerate(dialogue.turns):
        for side, speaker in enumerate(dialogue.speakers):
            spoke = turn.speaker == side
            row = {"dialogue": dialogue.id, "turn": at + 1, "speaker": speaker}
            row["said"] = turn.text if spoke else ""
            if isinstance(reading, MentalStates):
                own, other = reading.desire(at, side), reading.desire(at, 1 - side)
                row["intents"] = ", ".join(reading.intents_of(at)) if spoke else ""
                row["desire"] = in_words(own.order)
                row["desire_probability"] = float(own.orders.max())
                row["desire_revealed"] = in_words(own.revealed)
                row["belief_revealed"] = in_words(other.revealed)
            elif reading.named[at]:
                row |= {n: float(getattr(reading, n)[at, side]) for n in ("price", "low", "high")}
            yield row
