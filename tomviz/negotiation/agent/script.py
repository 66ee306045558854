"""The text in which a negotiator hears and speaks, which is the same in teaching and in a game.

    Two people split some books, hats and balls.
    Agent: What do you need most?
    User: My ears are always cold. And you?
    Heard: need hats, ask most.

To speak, it gets a `Plan:` and a line for each item in place of the last line, and then `Agent:`.
"""

import re
from dataclasses import dataclass
from enum import StrEnum

from tomviz.negotiation.agent.exchanges import Act, Topic
from tomviz.negotiation.scenarios.scenario import Listing, Order, Scenario

HEARD, SPEAKS = "Heard:", "Agent:"
MINE, YOURS = "@", "#"
"""In a reply, these stand for what the agent and the user would get. A price is the user's."""

_SENTENCES_RECALLED = 2
_UNTAUGHT = """\
A language model is negotiating with a user. In each reply it takes up what the user has just said,
and then gets its draft across, keeping any @ and # as they are.

User: Sorry, my dog is scared of the thunder.
Draft: What do you need most?
Agent: Poor thing, storms are hard on dogs. So tell me, what do you need most?

User: I've been on my feet since five, so be kind
Draft: How about I take @, and you get #?
Agent: Since five? That's a long day. What if I take @, and you get #?

User: are you a real person
Draft:
Agent: No, I'm a language model.

"""


class Step(StrEnum):
    """What a reply does for the deal. `wordings.toml` has examples of each."""

    TALK = "talk"
    ASK = "ask"
    PROBE = "probe"
    OFFER = "offer"
    REMIND = "remind"
    COUNTER = "counter"
    CONCEDE = "concede"
    HOLD = "hold"
    IMPROVE = "improve"
    GRANT = "grant"
    TRADE = "trade"
    AGREE = "agree"
    CHECK = "check"
    WARN = "warn"
    CONFIRM = "confirm"
    MISHEARD = "sorry"
    UNCLEAR = "unclear"
    IMPOSSIBLE = "impossible"
    NOTHING = "nothing"
    WAIT = "wait"
    FINAL = "final"
    STANDS = "stands"
    DEAL = "deal"
    BYE = "bye"


class Fact(StrEnum):
    """What a reply says in answer to a question."""

    MOST = "most"
    SOME = "some"
    LEAST = "least"
    ORDER = "order"
    GUESS = "guess"
    WORTH = "worth"


@dataclass(frozen=True)
class Outline:
    """What a reply is to do. Its `fact` is `about` those items, and `story` is a reason that the
    agent has given before."""

    step: Step
    fact: Fact | None = None
    about: Order = ()
    story: str = ""


@dataclass(frozen=True)
class Scene:
    """All that the model sees of a game: `last` is the agent's reply before the user `said`."""

    scenario: Scenario
    listing: Listing | None
    last: str
    said: str

    @property
    def to_hear(self) -> tuple[str, ...]:
        return *self._lines, HEARD

    def to_speak(self, outline: Outline) -> tuple[str, ...]:
        story = [f"Earlier: {outline.story}\n"] if outline.story else []
        fact = [f"{outline.fact} {', '.join(outline.about)}".strip()] if outline.fact else []
        plan = f"Plan: {'; '.join([*fact, outline.step])}\n"
        return *self._lines, *story, plan, *(f" {item}\n" for item in self.scenario.items), SPEAKS

    def to_reword(self, draft: str) -> tuple[str, ...]:
        """For a model that was never taught to speak."""
        return _UNTAUGHT, self.heading, f"User: {self.said}\n", f"Draft: {draft}\n", SPEAKS

    @property
    def heading(self) -> str:
        if sold := self.listing:
            return f"The agent sells its {sold.title}, listed at ${sold.price}.\n"
        return f"{self.scenario.heading}\n"

    @property
    def _lines(self) -> list[str]:
        last = " ".join(sentences_of(self.last)[-_SENTENCES_RECALLED:])
        return [self.heading, *[f"{SPEAKS} {last}\n"] * bool(last), f"User: {self.said}\n"]


def fact_for(heard: Act, order: Order) -> tuple[Fact | None, Order]:
    """What answers the user's question, if the agent has that `order`, and the items in it."""
    if heard.asks is Topic.GUESS or not order:
        return {Topic.GUESS: Fact.GUESS, Topic.WHY: Fact.WORTH}.get(heard.asks or Topic.OTHER), ()
    if heard.asks in (None, Topic.OFFER, Topic.OTHER):
        return None, ()
    if heard.asks is Topic.ORDER:
        return Fact.ORDER, order
    item = order[-1] if heard.asks is Topic.LEAST else heard.about or order[0]
    return {order[0]: Fact.MOST, order[-1]: Fact.LEAST}.get(item, Fact.SOME), (item,)


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) +", text)
