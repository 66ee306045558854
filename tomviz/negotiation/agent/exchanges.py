"""What a game is made of. The names of these classes' fields are the keys of a saved chat."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.probes.desires import Desire
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import StoredScenario
from tomviz.negotiation.scenarios.game import (
    Counts,
    Share,
    game_of,
)
from tomviz.negotiation.scenarios.scenario import Order
from tomviz.negotiation.steering import (
    DEFAULT_METHOD,
    INTENT_PHRASES,
    SteeringSettings,
)

FLUENCY_LIMIT = 1.5


class Kind(StrEnum):
    OFFER = "offer"
    ACCEPT = "accept"
    REFUSE = "refuse"
    ASK = "ask"
    TELL = "tell"
    GREET = "greet"
    CHAT = "chat"
    LEAVE = "leave"
    CONFIRM = "confirm"
    """The agent asks whether it heard an offer rightly."""
    IMPOSSIBLE = "impossible"
    """An offer of more than there is."""


class Topic(StrEnum):
    """What a question is about."""

    MOST = "most"
    LEAST = "least"
    ORDER = "order"
    ITEM = "item"
    WHY = "why"
    OFFER = "offer"
    GUESS = "guess"
    """What the agent thinks that the user wants."""
    OTHER = "other"


@dataclass(frozen=True)
class Act:
    """`takes` is what the speaker would get. Any kind of act may also ask, or tell of needs.

    `about` is the item that a question names. `needs` and `spares` are items that the speaker says
    they want much, and little. The agent asks about an act that isn't `sure`. `confidence` is the
    model's, if it heard the act.
    """

    kind: Kind
    takes: Counts | None = None
    sure: bool = True
    asks: Topic | None = None
    about: str | None = None
    needs: tuple[str, ...] = ()
    spares: tuple[str, ...] = ()
    rude: bool = False
    confidence: float | None = field(default=None, compare=False)

    @property
    def share(self) -> Share | None:
        """What the speaker would get, if nothing is left open."""
        counts = tuple(count for count in self.takes or () if count is not None)
        return Share(counts) if counts and counts == self.takes else None

    @property
    def is_closing(self) -> bool:
        """Whether it is an offer that the agent has put as the question "Is it a deal?"."""
        return self.kind is Kind.OFFER and self.asks is Topic.OFFER

    def filled_from(self, table: Counts) -> Counts:
        """With what it leaves open staying as it is on the table."""
        pairs = zip(self.takes or table, table, strict=True)
        return tuple(before if said is None else said for said, before in pairs)


class Insight(StrEnum):
    """What the agent knows of the user. All but the first are for comparison."""

    ON = "on"
    OFF = "off"
    WRONG = "wrong"
    WORDS = "words"
    TRUTH = "truth"

    @property
    def uses_probes(self) -> bool:
        return self in (Insight.ON, Insight.WRONG)


class Role(StrEnum):
    """A reply's place among those that are set side by side, whichever method steers."""

    PLAIN = "plain"
    STEERED = "steered"
    PROMPTED = "prompted"
    CONTROL = "random"


@dataclass(frozen=True)
class Controls:
    """What the user has set. A belief in `dials` also overrules what the agent reads.

    With no desire set the agent wants its secret priority, and with autopilot it picks its own
    intents. `compare` adds a third reply. `steerer` names the steering method, and `own` has the
    ids of the user's adapters for it to turn on. `insight` is what the agent may know of the user.
    `concepts` has a strength for the id of each that is turned on.
    """

    dials: SteeringSettings = field(default_factory=SteeringSettings)
    autopilot: bool = True
    compare: Role | None = None
    steerer: str = DEFAULT_METHOD
    own: tuple[str, ...] = ()
    insight: Insight = Insight.ON
    concepts: Mapping[str, float] = field(default_factory=dict)

    @property
    def roles(self) -> tuple[Role, ...]:
        return (Role.PLAIN, Role.STEERED, *filter(None, [self.compare]))


@dataclass(frozen=True)
class Reading:
    """What the probes made of the user's turn. `pinned` overrules the top item that they read.

    A scenario without probes has no `desire`, and a haggle has the buyer's `price` in its place.
    """

    desire: Desire | None
    intents: Mapping[Intent, float]
    pinned: str | None
    dropped: int
    price: float | None = None

    @property
    def top(self) -> str | None:
        return self.pinned or (self.desire.revealed[0] if self.desire else None)


@dataclass(frozen=True)
class Plan:
    """`reason` is None when the user chose the settings."""

    dials: SteeringSettings
    reason: str | None = None


@dataclass(frozen=True)
class Speech:
    """A reply and its `act`. The model wrote the stretch `own`, and a rule wrote the rest.

    `surprisals` says, in nats, how unexpected each of the model's tokens is to the plain agent.
    A reply in format 1 has no act, and is all the model's own. Only one in format 2 has `splits`:
    the model's chance of asking for each split, of which the rules `allowed` the first few.
    """

    text: str
    surprisals: tuple[float, ...]
    act: Act | None = None
    own: str = ""
    splits: tuple[tuple[Share, float], ...] = ()
    allowed: int = 0

    @property
    def perplexity(self) -> float:
        return float(np.exp(np.mean(self.surprisals)))

    def is_strained(self, plain: "Speech") -> bool:
        """Whether it is less fluent than FLUENCY_LIMIT allows, by more than one reply's noise."""
        if not (self.surprisals and plain.surprisals):
            return False
        noise = sum(np.var(s.surprisals) / len(s.surprisals) for s in (self, plain)) ** 0.5
        return bool(np.log(self.perplexity / plain.perplexity / FLUENCY_LIMIT) > noise)


@dataclass(frozen=True)
class Talk:
    """The user's turn, and the agent's reply in each role. The chat goes on from `chosen`.

    `heard` is what the turn was understood to do. Format 1 has none.
    """

    said: str
    reading: Reading
    controls: Controls
    plan: Plan
    seed: int
    replies: Mapping[Role, Speech]
    chosen: Role
    heard: Act | None = None

    @property
    def act(self) -> Act | None:
        return self.replies[self.chosen].act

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
        parts += ["follow your own adapter"] * bool(self.controls.own)
        return ", ".join(parts + ["follow your concepts"] * bool(self.controls.concepts))


@dataclass(frozen=True)
class Bid:
    """An offer made through the form and the agent's answer, each as what the user takes.

    The same rules decide it as decide a spoken one, and no model is needed.
    """

    asked: Share
    granted: Share
    agent_order: Order
    scenario: StoredScenario = DEFAULT_SCENARIO

    @property
    def heard(self) -> Act:
        return Act(Kind.OFFER, self.asked.counts)

    @property
    def act(self) -> Act:
        takes = game_of(self.scenario).rest(self.granted)
        return Act(Kind.ACCEPT if self.granted == self.asked else Kind.OFFER, takes.counts)

    @property
    def said(self) -> str:
        return self._offer(self.asked)

    @property
    def reply(self) -> str:
        if self.granted == self.asked:
            return "That works for me. It's a deal."
        return f"I can't do that. {self._offer(game_of(self.scenario).rest(self.granted))}"

    def _offer(self, takes: Share) -> str:
        words = game_of(self.scenario).both_ways(takes)
        return f"{words[0].upper()}{words[1:]}."


@dataclass(frozen=True)
class Ending:
    """`user_takes` is None if the user walked away. `guess` is theirs at `agent_order`."""

    user_takes: Share | None
    agent_order: Order
    guess: Order | None = None
