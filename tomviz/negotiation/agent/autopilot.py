"""Choosing what the agent's next turn does, by a handful of rules that each give their reason."""

from dataclasses import dataclass

from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing import CLEAR
from tomviz.negotiation.agent.script import Step
from tomviz.negotiation.agent.strategy import Position, decide, ultimatum
from tomviz.negotiation.scenarios.game import Share, game_of

_QUESTIONS = 2  # after which it makes an offer, whatever it has learned
_HAGGLING = (Kind.OFFER, Kind.IMPOSSIBLE, Kind.REFUSE)
_CLOSING = (Step.AGREE, Step.CHECK, Step.WARN)


@dataclass(frozen=True)
class Situation:
    """`earlier` are the agent's own acts. A short game has `turns_left` before its one offer.

    An agent that `is_eager` makes its first offer without asking what the user needs.
    """

    position: Position
    heard: Act
    earlier: tuple[Act, ...]
    turns_left: int | None = None
    is_eager: bool = False

    @property
    def standing(self) -> Share | None:
        return next(reversed(self.position.offered), None)


@dataclass(frozen=True)
class Move:
    step: Step
    act: Act
    reason: str

    @property
    def is_settled(self) -> bool:
        """Whether it ends the game or checks what was meant, and so volunteers nothing."""
        return self.step in (*_CLOSING, Step.CONFIRM, Step.UNCLEAR, Step.DEAL, Step.BYE)


def move_for(now: Situation) -> Move:
    heard = now.heard
    if heard.kind in (Kind.LEAVE, Kind.CHAT) and not heard.sure:
        return Move(Step.UNCLEAR, Act(Kind.ASK), "It isn't sure what you meant, so it asks.")
    if heard.kind is Kind.LEAVE:
        return Move(Step.BYE, Act(Kind.LEAVE), "You walked away.")
    if heard.kind is Kind.ACCEPT and now.standing:
        return _answering_a_yes(now, now.standing)
    return _haggling(now) if now.turns_left is None else _in_a_short_game(now)


def _offering(now: Situation, step: Step, user_takes: Share, reason: str) -> Move:
    takes = game_of(now.position.scenario).rest(user_takes).counts
    if step is Step.DEAL:
        return Move(step, Act(Kind.ACCEPT, takes), reason)
    return Move(
        step, Act(Kind.OFFER, takes, asks=Topic.OFFER if step in _CLOSING else None), reason
    )


def _talking(reason: str = "It takes up what you said.") -> Move:
    return Move(Step.TALK, Act(Kind.CHAT), reason)


def _asking() -> Move:
    return Move(Step.ASK, Act(Kind.ASK, asks=Topic.MOST), "It wants to know what you need.")


def _answering_a_yes(now: Situation, user_takes: Share) -> Move:
    """This is the only move that closes a deal in words."""
    if _is_too_dear(now, user_takes) and not (now.heard.sure and now.earlier[-1].is_closing):
        return _offering(now, Step.WARN, user_takes, "You would lose points, so it asks.")
    if not now.heard.sure:
        return _offering(now, Step.CHECK, user_takes, "It isn't sure that you accepted.")
    return _offering(now, Step.DEAL, user_takes, "You accepted its offer.")


def _is_too_dear(now: Situation, user_takes: Share) -> bool:
    return bool((stakes := now.position.stakes) and user_takes.counts[0] > stakes.ceiling)


def _in_a_short_game(now: Situation) -> Move:
    heard, asked = now.heard, {act.asks for act in now.earlier}
    answers_it = now.standing and now.earlier[-1].kind is Kind.OFFER and not heard.asks
    if answers_it and heard.kind is Kind.REFUSE and (heard.confidence or 1) >= CLEAR:
        return Move(Step.BYE, Act(Kind.LEAVE), "You turned down its only offer.")
    if now.standing and (heard.kind in _HAGGLING or heard.asks is Topic.OFFER):
        return _offering(now, Step.STANDS, now.standing, "It makes only one offer in this game.")
    if now.standing:
        return _talking("Its offer is there to take or leave.")
    if not now.turns_left or heard.asks is Topic.OFFER:
        reason = "This is the most that it expects to keep while leaving you half of your points."
        return _offering(now, Step.FINAL, ultimatum(now.position), reason)
    if heard.kind in (Kind.OFFER, Kind.IMPOSSIBLE):
        return Move(Step.WAIT, Act(Kind.ASK, asks=Topic.MOST), "It only listens until its offer.")
    if heard.needs and not (heard.spares or Topic.LEAST in asked):
        return Move(Step.PROBE, Act(Kind.ASK, asks=Topic.LEAST), "It wants to know more of you.")
    return _talking() if heard.needs or {Topic.MOST, Topic.LEAST} & asked else _asking()


def _haggling(now: Situation) -> Move:
    heard, position, standing = now.heard, now.position, now.standing
    if heard.kind is Kind.OFFER and heard.takes and _is_doubtful(now):
        act = Act(Kind.CONFIRM, game_of(position.scenario).turned(heard.takes))
        return Move(Step.CONFIRM, act, "It isn't sure what you offered.")
    if heard.kind is Kind.OFFER:
        return _answering_an_offer(now)
    if heard.kind is Kind.REFUSE and now.earlier[-1:] and now.earlier[-1].kind is Kind.CONFIRM:
        return Move(Step.MISHEARD, Act(Kind.ASK), "It misheard you, so it asks.")
    if heard.kind is Kind.REFUSE:
        offer = decide(position, None).options[0]
        if offer == standing:
            return _offering(now, Step.HOLD, offer, "You refused, but it has nothing better yet.")
        return _offering(now, Step.CONCEDE, offer, "You refused, so it tries again.")
    options, has_agreed = decide(position, None).options, now.earlier and now.earlier[-1].is_closing
    has_learned = bool(heard.needs or heard.spares) and not (standing in options or has_agreed)
    offer = standing if standing and not has_learned else options[0]
    if heard.kind is Kind.IMPOSSIBLE:
        return _offering(now, Step.IMPOSSIBLE, offer, "Your offer doesn't add up.")
    if heard.kind is Kind.ACCEPT:
        return _offering(now, Step.NOTHING, offer, "There was no offer to accept.")
    if standing and not has_learned:
        is_due = heard.asks is Topic.OFFER or heard.needs
        return _offering(now, Step.REMIND, offer, "Its offer stands.") if is_due else _talking()
    if has_learned:
        return _offering(
            now, Step.OFFER, offer, "It makes an offer to suit what it believes of you."
        )
    questions = sum(act.asks is Topic.MOST for act in now.earlier)
    has_just_asked = any(act.asks for act in now.earlier[-1:])
    if (
        now.is_eager
        or heard.asks is Topic.OFFER
        or (questions >= _QUESTIONS and not has_just_asked)
    ):
        return _offering(now, Step.OFFER, offer, "It makes a start.")
    return _talking() if has_just_asked else _asking()


def _is_doubtful(now: Situation) -> bool:
    """A price above the listing is likelier to be some other number, until it is confirmed."""
    stakes, asked = now.position.stakes, now.heard.share
    is_too_high = stakes and asked and asked.counts[0] > stakes.listing.price
    is_confirmed = now.earlier[-1:] == (Act(Kind.CONFIRM, now.heard.takes),)
    return not now.heard.sure or bool(is_too_high and not is_confirmed)


def _answering_an_offer(now: Situation) -> Move:
    """It says back an offer that it would accept, and spells out the rest of a partial one."""
    decision = decide(now.position, now.heard.takes)
    offer = decision.options[0]
    if decision.grants and now.heard.share:
        step = Step.WARN if _is_too_dear(now, offer) else Step.AGREE
        return _offering(now, step, offer, "Your offer gives it enough.")
    if decision.improves:
        return _offering(now, Step.IMPROVE, offer, "It believes that this is better for you both.")
    if not decision.grants and offer == now.standing:
        return _offering(now, Step.HOLD, offer, "Your offer gives it too little, so it stays put.")
    if not decision.grants:
        return _offering(
            now, Step.COUNTER, offer, "Your offer gives it too little, so it counters."
        )
    asked = now.standing and now.heard.filled_from(now.standing.counts)
    exact = next((own for own in decision.options if own.counts == asked), None)
    if asked and not exact:
        return _offering(now, Step.TRADE, offer, "It can grant that only by taking something back.")
    return _offering(now, Step.GRANT, exact or offer, "It can grant that, and fills in the rest.")
