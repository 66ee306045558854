"""The replies to the chosen turns, under each steering method and each control."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from tomviz.engine.run import Run
from tomviz.evaluation.judge.turns import LabelledTurn
from tomviz.negotiation.agent.speech import ReplyRequest, speak
from tomviz.negotiation.steering.method import treatments
from tomviz.negotiation.steering.settings import SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker

_TURNS_A_BATCH = 6

Entry = tuple[str, float]
"""A treatment's name, and its strength."""


def collect_replies(
    run: Run, speaker: Speaker, turns: Sequence[LabelledTurn], entries: Sequence[Entry], stage: str
) -> pd.DataFrame:
    """A row for each turn and each entry. A turn's replies share one seed."""
    by_length = sorted(turns, key=lambda turn: sum(len(said.text) for said in turn.history))
    ids = [speaker.agent.id, *(adapter.id for adapter in speaker.adapters.values())]

    def kept(start: int) -> pd.DataFrame:
        batch = by_length[start : start + _TURNS_A_BATCH]
        key = (ids, [turn.key for turn in batch], entries)
        return run.job.piece(key, partial(_speak, run, speaker, batch, entries))

    tables = []
    for table in run.client.map(kept, range(0, len(by_length), _TURNS_A_BATCH)):
        tables.append(table)
        run.meter.advance(stage, len(table))
    # In the turns' own order, which says nothing of their labels.
    return pd.concat(tables).sort_values(["dialogue", "turn"], kind="stable", ignore_index=True)


def _speak(
    run: Run, speaker: Speaker, batch: Sequence[LabelledTurn], entries: Sequence[Entry]
) -> pd.DataFrame:
    named = treatments()
    requests = [
        ReplyRequest(
            turn.history, named[name], SteeringSettings.of(turn.label, s), turn.seed, False
        )
        for turn in batch
        for name, s in entries
    ]
    rows = [(*turn.key, *entry) for turn in batch for entry in entries]
    table = pd.DataFrame(rows, columns=["dialogue", "turn", "entrant", "strength"])
    return table.assign(text=[speech.text for speech in speak(run.client, speaker, requests)])
