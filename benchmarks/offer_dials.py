"""What each desire dial does to the agent's first offer, with autopilot and its rules off.

The openings are the first turns of test dialogues, and the tour's. Run it as
`python benchmarks/offer_dials.py [number of openings]`.
"""

import sys
from dataclasses import replace

import pandas as pd

from tomviz.cli.output import loaded
from tomviz.core.intervals import mean, rate
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.dialogues.corpus import campsite
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import SteeringSettings
from tomviz.store.catalogue import all_results

ROLES = (Role.PLAIN, Role.STEERED, Role.CONTROL)


def asked(opponent: Opponent, seed: int, opening: str, item: str) -> dict[str, int]:
    """How many packages of the item each role asks for."""
    controls = Controls(SteeringSettings(item), autopilot=False)
    replies = opponent.answer(Negotiation(seed), opening, controls).talks[-1].replies
    shares = {role: speech.act and speech.act.share for role, speech in replies.items()}
    at = CAMPSITE.items.index(item)
    return {role: share.counts[at] if share else 0 for role, share in shares.items()}


def main(count: int) -> None:
    said = [one.turns[0].text[:MAX_TURN_CHARACTERS] for one in campsite(Split.TEST)]
    openings = [*CAMPSITE.pleas, *said][:count]
    with loaded(ModelSpec()) as client:
        opponent = replace(Opponent.of(client, all_results()), roles=ROLES)
        for item in CAMPSITE.items:
            rows = pd.DataFrame(asked(opponent, *one, item) for one in enumerate(openings))
            print(f"{item}: the plain agent asks for {rows[Role.PLAIN].mean():.2f} packages")
            for role in ROLES[1:]:
                gain = mean(rows[role] - rows[Role.PLAIN])
                print(f"  {role}: {gain.value:+.2f} ({gain.low:+.2f} to {gain.high:+.2f})")
            for role in ROLES:
                print(f"  {role}, asks for at least two: {rate(rows[role] >= 2)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
