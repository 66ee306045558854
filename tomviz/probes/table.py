"""Everything that the probes make of some dialogues, as one table."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from tomviz.data.dialogues import Dialogue
from tomviz.probes.rankings import in_words
from tomviz.probes.reading import read_dialogue
from tomviz.probes.states import MentalStates, Prices
from tomviz.runtime.client import Client


def read_all(
    client: Client, dialogues: Iterable[Dialogue], artifacts: Sequence[object]
) -> pd.DataFrame:
    def read(dialogue: Dialogue) -> pd.DataFrame:
        return reading_table(dialogue, read_dialogue(client, dialogue, artifacts))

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
