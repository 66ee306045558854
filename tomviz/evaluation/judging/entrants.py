"""The ways of answering that are compared, and their replies to the chosen turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import pandas as pd

from tomviz.agent.speech import ReplyKind, ReplyRequest, speak
from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.progress import Meter
from tomviz.evaluation.judging.turns import Moment
from tomviz.runtime.client import Client
from tomviz.steering.lora import AdapterSet
from tomviz.steering.vectors import SteeringSettings

_TURNS_A_BATCH = 6


class Entrant(StrEnum):
    LATENTQA = "latentqa"
    DIALS = "dials"
    PROMPTED = "prompted"
    RANDOM = "random"
    SCRAMBLED = "scrambled"
    PLAIN = "plain"

    @property
    def method(self) -> "Entrant":
        """The steering method whose strength it takes."""
        return Entrant.LATENTQA if self in (Entrant.LATENTQA, Entrant.SCRAMBLED) else Entrant.DIALS


Match = tuple[Entrant, Entrant]
CONTROLS = {
    Entrant.LATENTQA: Entrant.SCRAMBLED,
    Entrant.DIALS: Entrant.RANDOM,
    Entrant.PROMPTED: Entrant.RANDOM,
}
MATCHES: tuple[Match, ...] = (
    *((entrant, Entrant.PLAIN) for entrant in Entrant if entrant is not Entrant.PLAIN),
    (Entrant.LATENTQA, Entrant.RANDOM),
    (Entrant.DIALS, Entrant.RANDOM),
)
_VOICES = {
    Entrant.LATENTQA: ReplyKind.STEERED,
    Entrant.DIALS: ReplyKind.STEERED,
    Entrant.PROMPTED: ReplyKind.PROMPTED,
    Entrant.RANDOM: ReplyKind.RANDOM,
    Entrant.SCRAMBLED: ReplyKind.RANDOM,
    Entrant.PLAIN: ReplyKind.PLAIN,
}


@dataclass(frozen=True)
class Speakers:
    job: Job
    client: Client
    agent: Agent
    rack: AdapterSet
    meter: Meter

    def replies(
        self, chosen: Sequence[Moment], entries: Sequence[tuple[Entrant, float]], stage: str
    ) -> pd.DataFrame:
        """A row for each turn and each entrant at its strength. A turn's replies share one seed."""
        by_length = sorted(chosen, key=lambda m: sum(len(turn.text) for turn in m.history))

        def kept(start: int) -> pd.DataFrame:
            batch = by_length[start : start + _TURNS_A_BATCH]
            key = (self.rack.names(self.agent), [moment.key for moment in batch], entries)
            return self.job.piece(key, partial(self._speak, batch, entries))

        tables = []
        for table in self.client.map(kept, range(0, len(by_length), _TURNS_A_BATCH)):
            tables.append(table)
            self.meter.advance(stage, len(table))
        # In the turns' own order, which says nothing of their labels.
        return pd.concat(tables).sort_values(["dialogue", "turn"], kind="stable", ignore_index=True)

    def _speak(
        self, batch: Sequence[Moment], entries: Sequence[tuple[Entrant, float]]
    ) -> pd.DataFrame:
        asked = [(moment, *entry) for moment in batch for entry in entries]
        spoken = speak(self.client, self.agent, [self._cue(*one) for one in asked])
        rows = [
            (*moment.key, str(entrant), strength, speech.text)
            for (moment, entrant, strength), speech in zip(asked, spoken, strict=True)
        ]
        return pd.DataFrame(rows, columns=["dialogue", "turn", "entrant", "strength", "text"])

    def _cue(self, moment: Moment, entrant: Entrant, strength: float) -> ReplyRequest:
        dials = SteeringSettings.of(moment.label, strength)
        adapters = self.rack.strengths(dials) if entrant.method is Entrant.LATENTQA else None
        return ReplyRequest(moment.history, _VOICES[entrant], dials, moment.seed, False, adapters)
