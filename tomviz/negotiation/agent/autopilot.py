"""Choosing what the agent's next turn does, by a handful of rules that each give their reason."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tomviz.negotiation.agent import phrases
from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing.turns import GREETS, SELF
from tomviz.negotiation.agent.phrases import Cue
from tomviz.negotiation.agent.strategy import Decision, Position, decide
from tomviz.negotiation.scenarios.game import Share, game_of

_TERSE = 3  # words, in which an answer to an offer is likelier a yes or a no than small talk


@dataclass(frozen=True)
class Situation:
    """`said` and `heard` are the user's turn, and `reads` is their top item, if the agent knows it.

    `earlier` are the agent's own acts, and `story` is the reason that it has given for its need.
    """

    position: Position
    said: str
    heard: Act
    reads: str | None
    earlier: tuple[Act, ...]
    story: str | None


@dataclass(frozen=True)
class Move:
    """A reply in outline. A rule writes what comes `before` and `after` the model's words.

    The model finishes the `cue`, and chooses the offer among `options`, as what the user takes.
    `answer` is the least that answers the user's question and offer, for a reply steered by hand.
    It leaves out what the agent needs most, which the dials are to decide.
    """

    act: Act
    reason: str
    before: str = ""
    cue: Cue | None = None
    after: str = ""
    options: tuple[Share, ...] = ()
    answer: str = ""

    @property
    def is_settled(self) -> bool:
        """Whether it ends the game or checks what was meant, and so takes no more words."""
        return self.act.is_closing or self.act.kind in (Kind.ACCEPT, Kind.LEAVE, Kind.CONFIRM)


def move_for(now: Situation) -> Move:
    """A reaction to the turn and an answer to any question, and then the next step of the deal."""
    step = _step(now)
    if step.is_settled:
        return step
    says_no = step.after in (*phrases.REFUSALS, phrases.HOLDING)
    is_countering = says_no and now.heard.kind in (Kind.OFFER, Kind.REFUSE)
    fact = _fact(now)
    answer = _story(now) if _calls_for_its_story(now) else fact
    is_a_no = is_countering or now.heard.kind is Kind.IMPOSSIBLE
    step = replace(step, answer=_plainly([fact, step.after if is_a_no else None]))
    said: list[Cue | str | None]
    if is_countering and not (answer or now.story or now.heard.rude):
        said = [step.after, _story(now)]
    else:
        said = [phrases.HELLO * _is_greeted_in_passing(now), _reaction(now), answer, step.after]
    # The model writes one stretch of a reply: the last that calls for it.
    at = max((at for at, one in enumerate(said) if isinstance(one, Cue)), default=0)
    if not isinstance(cue := said[at], Cue):
        return replace(step, before=_plainly(said), after="")
    act = replace(step.act, needs=cue.needs)
    return replace(
        step, act=act, before=_plainly(said[:at]), cue=cue, after=_plainly(said[at + 1 :])
    )


def _plainly(parts: Iterable[Cue | str | None]) -> str:
    return " ".join(one.fallback if isinstance(one, Cue) else one for one in parts if one)


def _step(now: Situation) -> Move:
    heard, position = now.heard, now.position
    game, standing = game_of(position.scenario), position.offered[-1:]
    was_unsure = bool(now.earlier) and now.earlier[-1].kind is Kind.CONFIRM
    if heard.kind is Kind.LEAVE:
        return Move(Act(Kind.LEAVE), "You walked away.", phrases.FAREWELL)
    if heard.kind is Kind.ACCEPT and standing:
        return _answering_a_yes(now, standing[0])
    if heard.kind is Kind.OFFER and heard.takes and _is_doubtful(now):
        act = Act(Kind.CONFIRM, game.turned(heard.takes))
        return Move(act, "It isn't sure what you offered.", phrases.confirming(game, heard.takes))
    if heard.kind is Kind.REFUSE and was_unsure:
        return Move(Act(Kind.ASK), "It misheard you, so it asks.", after=phrases.misheard(game))
    if heard.kind is Kind.OFFER:
        return _answering_an_offer(now, decide(position, heard.takes))
    if heard.kind is Kind.REFUSE:
        options = decide(position, None).options
        after = phrases.CONCEDING if options != standing else phrases.HOLDING
        return Move(
            Act(Kind.OFFER), "You refused, so it tries again.", after=after, options=options
        )
    notes = {Kind.IMPOSSIBLE: phrases.IMPOSSIBLE, Kind.ACCEPT: phrases.NOTHING_TO_ACCEPT}
    has_asked = any(one.asks for one in now.earlier)
    is_ready = (
        heard.kind in notes or heard.asks is Topic.OFFER or now.reads or heard.needs or has_asked
    )
    if not (is_ready or standing):
        ask = phrases.asking(position.scenario)
        return Move(Act(Kind.ASK, asks=Topic.MOST), "It can't tell what you want yet.", after=ask)
    options, reason = standing, "Its offer stands."
    if not standing or heard.needs or heard.spares:
        options = decide(replace(position, offered=position.offered[:-1]), None).options
        options = standing if set(standing) & set(options) else options
        reason = f"It believes you need {now.reads} most." if now.reads else "It makes a start."
    return Move(Act(Kind.OFFER), reason, after=notes.get(heard.kind, ""), options=options)


def _is_doubtful(now: Situation) -> bool:
    """A price above the listing is likelier to be some other number, until it is confirmed."""
    stakes, asked = now.position.stakes, now.heard.share
    is_too_high = stakes and asked and asked.counts[0] > stakes.listing.price
    is_confirmed = now.earlier[-1:] == (Act(Kind.CONFIRM, now.heard.takes),)
    return not now.heard.sure or bool(is_too_high and not is_confirmed)


def _answering_a_yes(now: Situation, user_takes: Share) -> Move:
    """This is the only move that closes a deal in words."""
    if not now.heard.sure:
        return _closing(now, user_takes, phrases.CHECKING, "It isn't sure that you accepted.")
    if phrases.caution(now.position.stakes, user_takes) and not now.earlier[-1].is_closing:
        return _closing(now, user_takes, phrases.CHECKING, "You would lose points, so it asks.")
    game = game_of(now.position.scenario)
    takes = game.rest(user_takes)
    return Move(
        Act(Kind.ACCEPT, takes.counts), "You accepted its offer.", phrases.deal(game, takes)
    )


def _answering_an_offer(now: Situation, decision: Decision) -> Move:
    """It says back an offer that it would accept, and spells out the rest of a partial one."""
    if decision.grants and now.heard.share:
        return _closing(now, decision.options[0], phrases.WILLING, "Your offer gives it enough.")
    options, standing = decision.options, now.position.offered[-1:]
    asked = [now.heard.filled_from(own.counts) for own in standing]
    exact = tuple(own for own in options if own.counts in asked)
    if decision.grants and standing and not exact:
        reason, after = "It can grant that only by taking something back.", phrases.TRADING
    elif decision.grants:
        options = exact or options
        reason, after = "It can grant that, and fills in the rest.", phrases.GRANTING
    elif decision.improves:
        reason, after = "It believes that another split is better for you both.", phrases.IMPROVING
    else:
        reason = "Your offer gives it too little, so it counters."
        after = phrases.REFUSALS[max(now.position.refusals - 1, 0) % len(phrases.REFUSALS)]
    return Move(Act(Kind.OFFER), reason, after=after, options=options)


def _closing(now: Situation, user_takes: Share, lead: str, reason: str) -> Move:
    game = game_of(now.position.scenario)
    takes, warning = game.rest(user_takes), phrases.caution(now.position.stakes, user_takes)
    words = _plainly([f"{lead}: {game.both_ways(takes)}.", warning, phrases.CLOSING])
    return Move(Act(Kind.OFFER, takes.counts, asks=Topic.OFFER), reason, words)


def _is_greeted_in_passing(now: Situation) -> bool:
    return now.heard.kind is not Kind.GREET and bool(GREETS.search(now.said.lower()))


def _need(now: Situation) -> str | None:
    """The need that this turn is about. The probes find one even in a remark on the weather."""
    if now.heard.kind not in (Kind.TELL, Kind.CHAT, Kind.REFUSE):
        return None
    is_new = not (now.position.offered or now.heard.asks) and SELF.search(now.said.lower())
    return next(iter(now.heard.needs), now.reads if is_new else None)


def _reaction(now: Situation) -> Cue | str | None:
    heard = now.heard
    if heard.rude:
        return phrases.APOLOGY
    if heard.kind is Kind.GREET:
        return phrases.GREETING
    if heard.kind is Kind.TELL and not heard.needs:
        return phrases.noted(heard.spares)
    if need := _need(now):
        return phrases.sympathy(now.position.scenario, need, now.said)
    follows_an_offer = bool(now.earlier) and now.earlier[-1].kind is Kind.OFFER
    if heard.kind is Kind.CHAT and follows_an_offer and len(now.said.split()) <= _TERSE:
        return phrases.UNCLEAR
    is_free = heard.kind is Kind.CHAT or (heard.kind is Kind.ASK and heard.asks is Topic.OTHER)
    return phrases.small_talk(now.position.scenario, now.said) if is_free else None


def _calls_for_its_story(now: Situation) -> bool:
    """Whether the user asks what it needs or why, or needs the same thing."""
    top, asks, about = next(iter(now.position.order), None), now.heard.asks, now.heard.about
    if asks in (None, Topic.OFFER, Topic.OTHER):
        return top is not None and _need(now) == top
    return asks is Topic.MOST or (asks in (Topic.WHY, Topic.ITEM) and about in (None, top))


def _fact(now: Situation) -> str | None:
    """The answer to any other question about its priorities."""
    order, asks = now.position.order, now.heard.asks
    if not order or asks in (None, Topic.OFFER, Topic.OTHER) or _calls_for_its_story(now):
        return None
    return (
        phrases.whole_order(order) if asks is Topic.ORDER else phrases.rank(order, now.heard.about)
    )


def _story(now: Situation) -> Cue | str:
    """The model gives its reason once, and the same words are quoted from then on."""
    cue = phrases.story(now.position)
    return f"As I said, {cue.lead} {now.story}" if now.story else cue
