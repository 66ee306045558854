"""From a turn's claims to one offer, and following the offer on the table through a dialogue."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tomviz.negotiation.agent.exchanges import Act, Kind
from tomviz.negotiation.agent.hearing.claims import ALL, Claim, claims_in
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.game import Counts, Game, Share
from tomviz.negotiation.scenarios.scenario import Scenario, items_in, numbers_in

_ALTERNATIVES = re.compile(r"\bor\b.{0,25}(\d|\b(one|two|three|all)\b)", re.IGNORECASE)
_NO_COUNT = re.compile(
    r"(?:\d\.\d+|(?<!\S)-\d+|½|\b(?:minus|negative) \w+|\band a half)\s*(?=((?:\w+\s*){1,3}))"
)
_NO_PRICE = re.compile(
    r"[ -]*(%|(years?|months?|weeks?|days?|hours?|min\w*|miles?|[ap]m|o'clock|kids|people|times"
    r"|inch\w*|feet|foot|ft|[cmk]m|kg|lbs?|gb|seats?|chairs?|speeds?|st|nd|rd|th)\b)",
    re.IGNORECASE,
)
_A_FACT = re.compile(
    r"\b((?<!put )in|before|after|since|until|year|model) (19|20)\d\d$"
    r"|(^|[.!?] )((is|was|does|has) it|did you|are there)\b"
    r"(?![^.!?]*\b(pay|take|do|offer|give|for|to|at)\b)[^.!?]*$",
    re.IGNORECASE,
)
_DISSENT = re.compile(r"\b(no|not|but|can'?t|cannot|sorry|instead|original|first|earlier)\b", re.I)
_UNEVEN = 0.25  # a split that is further than this from half of all the units is likely misheard


def offer_in(
    text: str, scenario: Scenario, table: Counts | None = None, topic: int | None = None
) -> Act | None:
    """`topic` is the last item named, and `table` what the speaker gets under the standing offer.

    "One more" and "swap" count from there.
    """
    if scenario.is_priced:
        return _price_in(text)
    units = [issue.units for issue in scenario.issues]
    if any(items_in(found[1], scenario) for found in _NO_COUNT.finditer(text)):
        return Act(Kind.IMPOSSIBLE)
    claims = _spelled_out(claims_in(text, scenario, topic), units)
    if not claims:
        return None
    standing = table or (None,) * len(units)
    said: dict[int | None, int] = {}
    for claim in claims:
        assert claim.item is not None
        whole, before = units[claim.item], standing[claim.item]
        if claim.relative and before is not None:
            said[claim.item] = before + (claim.count if claim.mine else -claim.count)
        else:
            said[claim.item] = abs(claim.count) if claim.mine else whole - abs(claim.count)
    if _overdrawn(claims, units) or any(not 0 <= said.get(i, 0) <= n for i, n in enumerate(units)):
        return Act(Kind.IMPOSSIBLE)
    said = _unlisted(claims, units) | said
    takes = tuple(said.get(item) for item in range(len(units)))
    # A guess about one side is safe only if the other side has something too.
    is_unowned = any(one.guessed for one in claims) and len({one.mine for one in claims}) == 1
    # People seldom leave themselves so little, unless they say outright what that is.
    is_meagre = None not in takes and 3 * sum(filter(None, takes)) <= sum(units)
    is_meagre &= not any(one.mine and one.count for one in claims)
    is_vague = is_unowned or is_meagre or _leaves_some_over(claims, units)
    return Act(Kind.OFFER, takes, sure=not (is_vague or _ALTERNATIVES.search(text)))


def _price_in(text: str) -> Act | None:
    """The lowest number that is no date, size or count, and of those in dollars if any are."""
    numbers = [one for one in numbers_in(text) if not _NO_PRICE.match(text, one.end)]
    marked = [one for one in numbers if re.search(r"\$ ?[\d,.k]+$", text[: one.end])]
    bare = [one for one in numbers if not _A_FACT.search(text[: one.end])]
    if not (prices := [round(one.what) for one in marked or bare]):
        return None
    return Act(Kind.OFFER, (min(prices),), sure=len(set(prices)) == 1)


def _spelled_out(claims: Sequence[Claim], units: Sequence[int]) -> list[Claim]:
    """With an item and a number in each."""
    named = {claim.item for claim in claims}
    unnamed = [item for item in range(len(units)) if item not in named]
    return [
        replace(claim, item=item, count=units[item] if _is_all(claim) else claim.count)
        for claim in _without_a_bare_rest(claims)
        for item in (unnamed if claim.item is None else [claim.item])
    ]


def _without_a_bare_rest(claims: Sequence[Claim]) -> Sequence[Claim]:
    """After "1 of each for me", the rest is the other side's part of the same items."""
    general = [claim for claim in claims if claim.item is None]
    counted = any(claim.count != ALL for claim in general)
    return [one for one in claims if not (counted and one.item is None and one.count == ALL)]


def _is_all(claim: Claim) -> bool:
    return claim.count == ALL and not claim.relative


def _totals(claims: Sequence[Claim]) -> dict[int, int]:
    """Of each item that the last sentence to name it gives to both sides."""
    last = {(one.item, one.mine): one for one in claims if not one.relative}
    return {
        item: own.count + other.count
        for (item, mine), own in last.items()
        if item is not None and mine and (other := last.get((item, False)))
        if own.sentence == other.sentence
    }


def _overdrawn(claims: Sequence[Claim], units: Sequence[int]) -> bool:
    return any(total > units[item] for item, total in _totals(claims).items())


def _leaves_some_over(claims: Sequence[Claim], units: Sequence[int]) -> bool:
    return any(total < units[item] for item, total in _totals(claims).items())


def _unlisted(claims: Sequence[Claim], units: Sequence[int]) -> dict[int | None, int]:
    """A list of about half of everything is all that its owner gets."""
    for mine in (True, False):
        listed = {one.item: one.count for one in claims if one.mine == mine and not one.relative}
        is_alone = all(one.item in listed for one in claims)
        if is_alone and len(listed) > 1 and 2 * sum(listed.values()) >= sum(units) - 1:
            return {item: 0 if mine else whole for item, whole in enumerate(units)}
    return {}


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
