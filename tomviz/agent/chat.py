"""A game against the agent, as a value: every move returns a new one, so none can break it.

The names of these classes' fields are the keys of a saved chat.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tomviz.agent.autopilot import Plan
from tomviz.agent.speech import Role, Speech
from tomviz.data.dialogues import Intent, Turn
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.probes.states import Desire
from tomviz.scenarios.game import Game, Share, with_top
from tomviz.scenarios.migrations import DEFAULT_SCENARIO, StoredScenario
from tomviz.scenarios.scenario import SCENARIOS, Order, Scenario
from tomviz.steering.method import DEFAULT_METHOD
from tomviz.steering.settings import INTENT_PHRASES, SteeringSettings

MAX_TURN_CHARACTERS = 400
USER, AGENT = 0, 1


@dataclass(frozen=True)
class Controls:
    """What the user has set. A belief in `dials` also overrules what the agent reads.

    With no desire set the agent wants its secret priority, and with autopilot it picks its own
    intents. `compare` adds a third reply. `steerer` names the steering method, and `own` has the
    ids of the user's adapters for it to turn on.
    """

    dials: SteeringSettings = field(default_factory=SteeringSettings)
    autopilot: bool = True
    compare: Role | None = None
    steerer: str = DEFAULT_METHOD
    own: tuple[str, ...] = ()

    @property
    def roles(self) -> tuple[Role, ...]:
        return (Role.PLAIN, Role.STEERED, *filter(None, [self.compare]))


@dataclass(frozen=True)
class Reading:
    """What the agent made of the user's turn. `pinned` overrules the top item that it read."""

    desire: Desire
    intents: Mapping[Intent, float]
    pinned: str | None
    dropped: int

    @property
    def top(self) -> str | None:
        return self.pinned or self.desire.revealed[0]


@dataclass(frozen=True)
class Talk:
    """The user's turn, and the agent's reply in each role. The chat goes on from `chosen`."""

    said: str
    reading: Reading
    controls: Controls
    plan: Plan
    seed: int
    replies: Mapping[Role, Speech]
    chosen: Role

    @property
    def reply(self) -> str:
        return self.replies[self.chosen].text

    @property
    def steered_to(self) -> str:
        """The settings in words, keeping a secret desire secret."""
        settings = self.plan.dials
        wants = self.controls.dials.desire or "its secret top item"
        parts = [f"want {wants}"] if settings.desire else []
        parts += [f"believe you want {settings.belief}"] if settings.belief else []
        parts += [INTENT_PHRASES[intent] for intent in settings.intents]
        return ", ".join(parts + ["follow your own adapter"] * bool(self.controls.own))


@dataclass(frozen=True)
class Bid:
    """A formal offer and the agent's answer, each as what the user takes. Rules decide it."""

    asked: Share
    granted: Share
    agent_order: Order
    scenario: StoredScenario = DEFAULT_SCENARIO

    @property
    def said(self) -> str:
        return self._offer(self.asked)

    @property
    def reply(self) -> str:
        if self.granted == self.asked:
            return "That works for me. It's a deal."
        return f"I can't do that. {self._offer(Game(self.scenario).rest(self.granted))}"

    def _offer(self, takes: Share) -> str:
        game = Game(self.scenario)
        return f"I take {game.in_words(takes)}, and you get {game.in_words(game.rest(takes))}."


@dataclass(frozen=True)
class Ending:
    """`user_takes` is None if the user walked away. `guess` is theirs at `agent_order`."""

    user_takes: Share | None
    agent_order: Order
    guess: Order | None = None


@dataclass(frozen=True)
class Negotiation:
    seed: int
    exchanges: tuple[Talk | Bid, ...] = ()
    ending: Ending | None = None
    scenario: StoredScenario = DEFAULT_SCENARIO

    @property
    def game(self) -> Game:
        return Game(self.scenario)

    @property
    def points(self) -> tuple[int, int]:
        """The user's and the agent's. Without a deal, they are those for walking away."""
        if not (self.ending and (takes := self.ending.user_takes)):
            return self.scenario.payoffs.walk_away, self.scenario.payoffs.walk_away
        game, its = self.game, self.ending.agent_order
        return game.points(takes, self.user_order), game.points(game.rest(takes), its)

    @property
    def user_order(self) -> Order:
        return self.game.deal_priorities(self.seed)[USER]

    def agent_order(self, controls: Controls) -> Order:
        """A chosen desire goes to the top, until the first formal offer settles the order."""
        settled = (bid.agent_order for bid in self.exchanges if isinstance(bid, Bid))
        dealt = self.game.deal_priorities(self.seed)[AGENT]
        return next(settled, with_top(dealt, controls.dials.desire))

    @property
    def turns(self) -> tuple[Turn, ...]:
        pairs = ((Turn(USER, one.said), Turn(AGENT, one.reply)) for one in self.exchanges)
        return tuple(turn for pair in pairs for turn in pair)

    def talk_after(self, dropped: int) -> tuple[Turn, ...]:
        """The turns after the first `dropped`, but for formal offers.

        Those are worded by a template, whose order of items would mislead the probes.
        """
        talks = Negotiation(self.seed, self.exchanges[dropped // 2 :]).talks
        return Negotiation(self.seed, talks).turns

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

    def then(self, exchange: Talk | Bid) -> "Negotiation":
        return replace(self, exchanges=(*self.exchanges, exchange))

    def undone(self) -> "Negotiation":
        return replace(self, exchanges=self.exchanges[:-1], ending=None)

    def going_on_from(self, role: Role) -> "Negotiation":
        talk = self.last_talk
        if not (talk and role in talk.replies and talk.replies[role].text):
            raise TomvizError(f"There is no {role} reply to go on from.")
        return self.undone().then(replace(talk, chosen=role))

    def after_offer(self, asked: Share, controls: Controls) -> "Negotiation":
        """The agent accepts a formal offer, which ends the game, or counters it."""
        self.require_open()
        orders, refusals = self.scenario.orders, len(self.exchanges) - len(self.talks)
        chances = self.reading.desire.orders.tolist() if self.reading else [1.0] * len(orders)
        pinned, own = controls.dials.belief, self.agent_order(controls)
        belief = {o: p for o, p in zip(orders, chances, strict=True) if pinned in (None, o[0])}
        granted = self.game.answer_offer(asked, own, belief, refusals)
        chat = self.then(Bid(asked, granted, own, self.scenario))
        return chat.ended(asked, controls) if granted == asked else chat

    def require_open(self) -> None:
        if self.ending:
            raise TomvizError("This game is over. Start a new one.")

    def ended(self, user_takes: Share | None, controls: Controls) -> "Negotiation":
        return replace(self, ending=Ending(user_takes, self.agent_order(controls)))

    def guessing(self, order: Order) -> "Negotiation":
        """With the user's guess at the agent's priorities, once the game is over."""
        return replace(self, ending=self.ending and replace(self.ending, guess=order))


def playable(name: str) -> Scenario:
    if (scenario := SCENARIOS.find(name)).is_priced:
        raise TomvizError(f"The agent can't play the {scenario} scenario, which has no items.")
    return scenario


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
