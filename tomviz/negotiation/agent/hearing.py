"""What a turn does. The model writes a label for it, which is then read against the game.

    need hats, me 2 hats 1 books, you rest, ask why books

`docs/game.md` lists a label's clauses.
"""

from dataclasses import dataclass, replace

from tomviz.negotiation.agent.consent import has_other_terms, is_consent
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.agent.terms import OWNERS, Clause, item_named, price_in, share_in
from tomviz.negotiation.scenarios.game import Counts, game_of
from tomviz.negotiation.scenarios.scenario import Scenario

# The confidence below which it asks. These were set by eye, on development turns.
CLEAR, _OFFERS, _ANYTHING = 0.7, 0.5, 0.15
_TERMS = {*OWNERS, "pay"}


@dataclass(frozen=True)
class Label:
    """`confidence` is the chance that it has the right act, and the right terms.

    A yes that a `trusted` model hears may come among other words.
    """

    text: str
    confidence: float = 1.0
    trusted: bool = False

    @property
    def clauses(self) -> list[Clause]:
        return [own.strip().partition(" ")[::2] for own in self.text.rstrip(".").split(",")]


@dataclass(frozen=True)
class Standing:
    """What a turn answers: the agent's `last` act, and the user's share on the `table`.

    `bid` is the user's own last price.
    """

    last: Act | None = None
    table: Counts | None = None
    bid: int | None = None


def act_of(label: Label, scene: Scene, standing: Standing) -> Act:
    scenario, last, table, words = (
        scene.scenario,
        standing.last,
        standing.table,
        dict(label.clauses),
    )
    act = _remarks(label, scenario)
    agrees = "no" not in words and bool({"deal", "yes", "maybe"} & words.keys())
    is_confirming = bool(last and last.kind is Kind.CONFIRM)
    queried = (
        game_of(scenario).turned(last.takes) if is_confirming and last and last.takes else None
    )
    if offer := _offer(label, scene, standing):
        sure = offer.sure and label.confidence >= _OFFERS
        if queried and "no" not in words and (whole := _added_to(queried, offer)):
            sure &= agrees or whole == offer.takes  # otherwise it may be a correction
            return replace(act, kind=Kind.OFFER, takes=whole, sure=sure or whole == queried)
        repeats = bool(offer.takes and table and offer.filled_from(table) == table)
        agrees |= repeats and bool(offer.share) and "no" not in words
        if not (repeats and (agrees or "no" in words)):
            return replace(act, kind=offer.kind, takes=offer.takes, sure=sure)
    if agrees and queried:
        return replace(act, kind=Kind.OFFER, takes=queried)
    has_lost_terms = not offer and bool(_TERMS & words.keys())
    if agrees and (table or "deal" in words):
        binds = not has_lost_terms and _binds(label, scene, standing)
        return replace(act, kind=Kind.ACCEPT, sure=binds)
    if "bye" in words:
        return replace(act, kind=Kind.LEAVE, sure=label.confidence >= CLEAR)
    if "no" in words and (table or is_confirming):
        return replace(act, kind=Kind.REFUSE)
    if act.needs or act.spares:
        return replace(act, kind=Kind.TELL)
    if act.asks:
        return replace(act, kind=Kind.ASK)
    is_lost = label.confidence < _ANYTHING or has_lost_terms
    return replace(act, kind=Kind.GREET if "hello" in words else Kind.CHAT, sure=not is_lost)


def _remarks(label: Label, scenario: Scenario) -> Act:
    """What any kind of act may say besides."""

    def items(verb: str) -> tuple[str, ...]:
        named = (item_named(name, scenario) for own, name in label.clauses if own == verb)
        return tuple(dict.fromkeys(filter(None, named)))

    asked = [rest.partition(" ")[::2] for verb, rest in label.clauses if verb == "ask"]
    known = (own for own in asked if own[0] in tuple(Topic))
    topic, name = min(known, key=lambda own: own[0] == Topic.OTHER, default=("", ""))
    return Act(
        Kind.CHAT,
        asks=Topic(topic) if topic else None,
        about=item_named(name, scenario),
        needs=items("need"),
        spares=items("spare"),
        rude="rude" in dict(label.clauses),
        confidence=round(label.confidence, 3),
    )


def _offer(label: Label, scene: Scene, standing: Standing) -> Act | None:
    if not scene.scenario.is_priced:
        return share_in(label.clauses, scene.scenario, standing.table)
    listed = scene.listing.price if scene.listing else None
    return price_in(label.clauses, standing.table[0] if standing.table else listed, standing.bid)


def _added_to(queried: Counts, offer: Act) -> Counts | None:
    """The terms that the agent asked about, with what the answer adds, unless it changes any."""
    whole = offer.filled_from(queried)
    is_kept = all(before in (None, now) for before, now in zip(queried, whole, strict=True))
    return whole if offer.takes and is_kept else None


def _binds(label: Label, scene: Scene, standing: Standing) -> bool:
    """Only a plain yes to the offer just made does."""
    last, said = standing.last, scene.said
    if not (last and last.kind is Kind.OFFER and label.confidence >= CLEAR):
        return False
    words = dict(label.clauses).keys() - (_TERMS - {"who"})  # they can only repeat the offer
    price = standing.table[0] if standing.table and scene.scenario.is_priced else ""
    if not words or words - {"deal", "yes"}:
        return False
    if has_other_terms(said, f"{label.text} {price}", scene.scenario):
        return False
    return is_consent(said, scene.last, last.is_closing, label.trusted)
