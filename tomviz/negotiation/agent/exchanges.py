"""What a game is made of. The names of these classes' fields are the keys of a saved chat."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tomviz.negotiation.agent.acts import Act, Kind
from tomviz.negotiation.agent.autopilot import Plan
from tomviz.negotiation.agent.belief import Insight
from tomviz.negotiation.agent.speech import Role, Speech
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.probes.states import Desire
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.game import Share, game_of
from tomviz.negotiation.scenarios.scenario import Order
from tomviz.negotiation.scenarios.stored import StoredScenario
from tomviz.negotiation.steering.method import DEFAULT_METHOD
from tomviz.negotiation.steering.settings import INTENT_PHRASES, SteeringSettings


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
        parts = [f"want {wants}"] if settings.desire or self.controls.autopilot else []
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
