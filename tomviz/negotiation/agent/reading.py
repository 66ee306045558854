"""What the probes read in the user, from as much of a game's talk as they can take in."""

from dataclasses import replace

import numpy as np

from tomviz.engine.client import Client
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import USER, Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Reading
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.probes.features import features_of
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import reading_from
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.scenario import Scenario

# Few of the dialogues that the probes learned from are longer than this.
CONTEXT_TOKENS = 768
_KEPT = 2 / 3


def read_user(
    client: Client,
    probes: Probes | PriceProbes | None,
    chat: Negotiation,
    said: str,
    controls: Controls,
) -> Reading:
    dropped = chat.reading.dropped if chat.reading else 0
    dropped += _turns_to_drop(client, chat.scenario, (*chat.turns[dropped:], Turn(USER, said)))
    reading = Reading(None, {}, controls.dials.belief, dropped)
    if not (probes and controls.insight.uses_probes):
        return reading
    talk = Dialogue("chat", (*chat.talk_after(dropped), Turn(USER, said)), scenario=chat.scenario)
    features = features_of(client, talk, probes.manifest.layers, growing=True)
    states = reading_from(probes, talk, features)
    if isinstance(states, Prices):
        # Nobody hopes to pay more than is asked, so such a reading is of some other number.
        price = float(states.price[-1, USER])
        is_a_hope = states.named[-1] and price <= chat.stakes.listing.price
        return replace(reading, price=price if is_a_hope else None)
    desire, before = states.desire(-1, USER), chat.reading.desire if chat.reading else None
    # What was revealed stays revealed, though later talk dilutes it or it is dropped.
    if before and before.revealed[0] and not desire.revealed[0]:
        desire = before if dropped else replace(desire, rankings=before.rankings)
    return replace(reading, desire=desire, intents=states.intents_of(-1))


def _turns_to_drop(client: Client, scenario: Scenario, turns: tuple[Turn, ...]) -> int:
    """How many opening turns, in whole exchanges, must go for the probes to read the rest.

    Dropping any means reading the rest afresh, so it makes room for several more exchanges.
    """
    limit = min(CONTEXT_TOKENS, client.ready.max_tokens)
    heading, *lengths = np.bincount(client.tokenise(scenario.script(turns)).lines)
    needs = {dropped: heading + sum(lengths[dropped:]) for dropped in range(0, len(turns), 2)}
    if needs[0] <= limit:
        return 0
    if needs[max(needs)] > limit:
        raise TomvizError("That turn takes more tokens than the model has room for. Shorten it.")
    return next((n for n, tokens in needs.items() if tokens <= _KEPT * limit), max(needs))
