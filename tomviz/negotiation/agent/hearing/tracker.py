"""Following the offer on the table through a whole dialogue between people."""

import re
from dataclasses import dataclass

from tomviz.negotiation.agent.acts import Kind
from tomviz.negotiation.agent.hearing.offers import offer_in
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.game import Counts, Game, Share
from tomviz.negotiation.scenarios.mentions import items_in
from tomviz.negotiation.scenarios.scenario import Scenario

_DISSENT = re.compile(r"\b(no|not|but|can'?t|cannot|sorry|instead|original|first|earlier)\b", re.I)
_UNEVEN = 0.25  # a split that is further than this from half of all the units is likely misheard


@dataclass(frozen=True)
class Tracked:
    """What the first speaker gets. It is `sure` if one turn said it all, and nobody objected."""

    share: Share
    sure: bool


def track(dialogue: Dialogue) -> Tracked:
    scenario, topic, sure = dialogue.scenario, None, False
    table: Counts = (None,) * len(scenario.issues)
    game = Game(scenario)
    for turn in dialogue.turns:
        own = game.turned(table) if turn.speaker else table
        offer = offer_in(turn.text, scenario, own, topic)
        if offer and offer.kind is Kind.OFFER and offer.takes:
            takes = offer.filled_from(own)
            is_even = abs(sum(filter(None, takes)) / sum(game.whole.counts) - 1 / 2) < _UNEVEN
            sure = is_even and (bool(offer.share and offer.sure) or (sure and takes == own))
            table = game.turned(takes) if turn.speaker else takes
        elif offer or _DISSENT.search(turn.text):
            sure = False
        if named := items_in(turn.text, scenario):
            topic = scenario.items.index(named[-1].what)
    return Tracked(_evened_out(table, scenario), sure)


def _evened_out(table: Counts, scenario: Scenario) -> Share:
    """What was never settled is shared so that each side ends with about half."""
    counts, units = list(table), [issue.units for issue in scenario.issues]
    for item, whole in enumerate(units):
        if counts[item] is None:
            held = sum(n / 2 if own is None else own for own, n in zip(counts, units, strict=True))
            counts[item] = min(max(round(whole / 2 + sum(units) / 2 - held), 0), whole)
    return Share(tuple(count or 0 for count in counts))
