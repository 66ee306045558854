"""Replies under each of Chat's presets, and under a random direction, for someone to tell apart.

Run it as `python benchmarks/dial_replies.py [MODEL] > replies.csv`, and hide all columns but `said`
and `reply` from the reader. The turns are early ones of CaSiNo's test dialogues.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import pandas as pd

from tomviz.cli.output import loaded
from tomviz.engine.protocol import DEFAULT_SPEAKER, Dtype, ModelSpec
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.dialogues.corpus import campsite
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import SteeringSettings, presets_for
from tomviz.store.catalogue import all_results

_TURNS = 10


def main(model: str = DEFAULT_SPEAKER) -> None:
    pin = {f"Believes {CAMPSITE.items[0]}": SteeringSettings(belief=CAMPSITE.items[0])}
    presets, dialogues = presets_for(CAMPSITE) | pin, campsite(Split.TEST)

    def replies(name: str, number: int) -> list[dict[str, str]]:
        said = dialogues[number].turns[number % 3].text[:MAX_TURN_CHARACTERS]
        chat = opponent.answer(Negotiation(number), said, Controls(presets[name], autopilot=False))
        spoken = chat.talks[-1].replies.items()
        return [{"preset": name, "role": r, "said": said, "reply": own.text} for r, own in spoken]

    with loaded(ModelSpec(model, Dtype.BFLOAT16)) as client, ThreadPoolExecutor(8) as threads:
        opponent = replace(Opponent.of(client, all_results()), roles=(Role.STEERED, Role.CONTROL))
        found = threads.map(replies, *zip(*product(presets, range(_TURNS)), strict=True))
        pd.DataFrame(row for own in found for row in own).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
