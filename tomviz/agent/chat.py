"""A game against the agent, as a value: every move returns a new one, so none can break it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tomviz.agent.autopilot import Plan
from tomviz.agent.speech import ReplyKind, Speech, Steerer
from tomviz.data.dialogues import Intent, Item, Order, Turn
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.probes.rankings import ORDERS
from tomviz.probes.states import Desire
from tomviz.scenarios.campsite import (
    WALK_AWAY_POINTS,
    Share,
    answer_offer,
    deal_priorities,
    with_top,
)
from tomviz.steering.vectors import INTENT_PHRASES, SteeringSettings

MAX_TURN_CHARACTERS = 400
USER, AGENT = 0, 1


@dataclass(frozen=True)
class Controls:
    """What the user has set. The belief dial is also the pin on what the agent believes.

    With no desire dialled the agent wants its secret priority, and with autopilot it picks its
    own intents. `compare` adds a third voice. LatentQA also turns on the adapters in `own`.
    """

    dials: SteeringSettings = field(default_factory=SteeringSettings)
    autopilot: bool = True
    compare: ReplyKind | None = None
    steerer: Steerer = Steerer.DIALS
    own: tuple[str, ...] = ()

    @property
    def voices(self) -> tuple[ReplyKind, ...]:
        return (ReplyKind.PLAIN, ReplyKind.STEERED, *filter(None, [self.compare]))


@dataclass(frozen=True)
class Reading:
    """What the agent made of the user's turn. `pinned` overrules the top item that it read."""

    desire: Desire
    intents: Mapping[Intent, float]
    pinned: Item | None
    dropped: int

    @property
    def top(self) -> Item | None:
        return self.pinned or self.desire.revealed[0]


@dataclass(frozen=True)
class Talk:
    """The user's turn, and the agent's reply in each voice. The chat goes on from `chosen`."""

    said: str
    reading: Reading
    controls: Controls
    plan: Plan
    seed: int
    replies: Mapping[ReplyKind, Speech]
    chosen: ReplyKind

    @property
    def reply(self) -> str:
        return self.replies[self.chosen].text

    @property
    def steered_to(self) -> str:
        """The dials in words, keeping a secret desire secret."""
        dials = self.plan.dials
        wants = self.controls.dials.desire or "its secret top item"
        parts = [f"want {wants}"] if dials.desire else []
        parts += [f"believe you want {dials.belief}"] if dials.belief else []
        parts += [INTENT_PHRASES[intent] for intent in dials.intents]
        return ", ".join(parts + ["follow your own adapter"] * bool(self.controls.own))


@dataclass(frozen=True)
class Bid:
    """A formal offer and the agent's answer, each as what the user takes. Rules decide it."""

    asked: Share
    granted: Share
    agent_order: Order

    @property
    def said(self) -> str:
        return _offer_in_words(self.asked)

    @property
    def reply(self) -> str:
        if self.granted == self.asked:
            return "That works for me. It's a deal."
        return f"I can't do that. {_offer_in_words(self.granted.rest)}"


@dataclass(frozen=True)
class Ending:
    """`user_takes` is None if the user walked away. `guess` is theirs at `agent_order`."""

    user_takes: Share | None
    agent_order: Order
    guess: Order | None = None

    def points(self, user_order: Order) -> tuple[int, int]:
        """The user's and the agent's."""
        if self.user_takes is None:
            return WALK_AWAY_POINTS, WALK_AWAY_POINTS
        return self.user_takes.points(user_order), self.user_takes.rest.points(self.agent_order)


@dataclass(frozen=True)
class Chat:
    seed: int
    exchanges: tuple[Talk | Bid, ...] = ()
    ending: Ending | None = None

    @property
    def user_order(self) -> Order:
        return deal_priorities(self.seed)[USER]

    def agent_order(self, controls: Controls) -> Order:
        """A dialled desire goes to the top, until the first formal offer settles the order."""
        settled = (bid.agent_order for bid in self.exchanges if isinstance(bid, Bid))
        return next(settled, with_top(deal_priorities(self.seed)[AGENT], controls.dials.desire))

    @property
    def turns(self) -> tuple[Turn, ...]:
        pairs = ((Turn(USER, one.said), Turn(AGENT, one.reply)) for one in self.exchanges)
        return tuple(turn for pair in pairs for turn in pair)

    def talk_after(self, dropped: int) -> tuple[Turn, ...]:
        """The turns after the first `dropped`, but for formal offers.

        Those are worded by a template, whose order of items would mislead a reader.
        """
        talks = Chat(self.seed, self.exchanges[dropped // 2 :]).talks
        return Chat(self.seed, talks).turns

    @property
    def talks(self) -> tuple[Talk, ...]:
        return tuple(exchange for exchange in self.exchanges if isinstance(exchange, Talk))

    @property
    def reading(self) -> Reading | None:
        """The agent's latest reading of the user."""
        return self.talks[-1].reading if self.talks else None

    @property
    def last_talk(self) -> Talk | None:
        """The last exchange, if it is one that can be retried."""
        last = self.exchanges[-1] if self.exchanges and not self.ending else None
        return last if isinstance(last, Talk) else None

    @property
    def on_the_table(self) -> Share | None:
        """The agent's latest counter-offer, as what the user takes."""
        return next((b.granted for b in reversed(self.exchanges) if isinstance(b, Bid)), None)

    def then(self, exchange: Talk | Bid) -> "Chat":
        return replace(self, exchanges=(*self.exchanges, exchange))

    def undone(self) -> "Chat":
        return Chat(self.seed, self.exchanges[:-1])

    def going_on_from(self, voice: ReplyKind) -> "Chat":
        talk = self.last_talk
        if not (talk and voice in talk.replies and talk.replies[voice].text):
            raise TomvizError(f"There is no {voice} reply to go on from.")
        return self.undone().then(replace(talk, chosen=voice))

    def after_offer(self, asked: Share, controls: Controls) -> "Chat":
        """The agent accepts a formal offer, which ends the game, or counters it."""
        self.require_open()
        chances = self.reading.desire.orders.tolist() if self.reading else [1.0] * len(ORDERS)
        pinned, own = controls.dials.belief, self.agent_order(controls)
        belief = {o: p for o, p in zip(ORDERS, chances, strict=True) if pinned in (None, o[0])}
        granted = answer_offer(asked, own, belief, refusals=len(self.exchanges) - len(self.talks))
        chat = self.then(Bid(asked, granted, own))
        return chat.ended(asked, controls) if granted == asked else chat

    def require_open(self) -> None:
        if self.ending:
            raise TomvizError("This game is over. Start a new one.")

    def ended(self, user_takes: Share | None, controls: Controls) -> "Chat":
        return replace(self, ending=Ending(user_takes, self.agent_order(controls)))

    def guessing(self, order: Order) -> "Chat":
        """With the user's guess at the agent's priorities, once the game is over."""
        return replace(self, ending=self.ending and replace(self.ending, guess=order))


def _offer_in_words(takes: Share) -> str:
    return f"I take {takes}, and you get {takes.rest}."


def checked_turn(text: str) -> str:
    """One line of text, since a line break would let it pass for another speaker's turn."""
    if len(text) > MAX_TURN_CHARACTERS:
        raise TomvizError(
            f"That turn has {len(text):,} characters, and the limit is {MAX_TURN_CHARACTERS}. "
            "Shorten it and send it again."
        )
    if not (tidied := tidy(text)):
        raise TomvizError("That turn is empty. Say something first.")
    return tidied
