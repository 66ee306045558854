"""The model's words for the agent's next turn, spoken plainly, steered, or under a control."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate, Reply, Sampling
from tomviz.negotiation.agent.acts import Act
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.parts.lookup import require_fit
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering.method import PLAIN, SteeringMethod, Treatment
from tomviz.negotiation.steering.settings import SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker
from tomviz.negotiation.steering.stage_direction import PROMPTING

FLUENCY_LIMIT = 1.5
SAMPLING = Sampling(temperature=0.7, min_p=0.1, max_tokens=56, longest_repeat=7)

_TWO_TO_NINE = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
_FROM_TEN = (
    r"ten|eleven|twelve|\w+(?<!can)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|dozens?|hundreds?|thousands?"
)


class Role(StrEnum):
    """A reply's place among those that are set side by side, whichever method steers."""

    PLAIN = "plain"
    STEERED = "steered"
    PROMPTED = "prompted"
    CONTROL = "random"


def lineup(method: SteeringMethod) -> dict[Role, Treatment]:
    return dict(zip(Role, (PLAIN, method, PROMPTING, method.control), strict=True))


@dataclass(frozen=True)
class ReplyRequest:
    """A turn to be spoken by whoever didn't speak last. A rated one is checked for fluency."""

    history: tuple[Turn, ...]
    treatment: Treatment
    settings: SteeringSettings
    seed: int
    rated: bool = True


@dataclass(frozen=True)
class Speech:
    """A reply and its `act`. The model wrote the stretch `own`, and a rule wrote the rest.

    `surprisals` says, in nats, how unexpected each of the model's tokens is to the plain agent.
    `splits` has the model's chance of asking for each split that it weighed, of which the rules
    `allowed` the first few. A reply in format 1 has no act, and is all the model's own.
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


def speak(
    client: Client,
    speaker: Speaker,
    requests: Sequence[ReplyRequest],
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
) -> list[Speech]:
    """Generate every reply in one batch. `watch` is shown the texts as they grow."""
    agent = speaker.agent
    require_fit(agent, client.ready.model)
    branches = tuple(_branch(speaker, request) for request in requests)
    sampling = replace(SAMPLING, forbidden=forbidden_in(agent.manifest.scenario))
    replies = client.generate(Generate(branches, sampling, agent.weights), watch)
    return [Speech(_whole(reply), reply.surprisals) for reply in replies]


def forbidden_in(scenario: Scenario) -> str:
    """A pattern for what no reply may have: a speaker's name, or more of an item than there is."""
    names = [names_in(scenario)]
    most = max(issue.units for issue in scenario.issues)
    words = "|".join([*_TWO_TO_NINE[most - 1 :], _FROM_TEN])
    too_many = [*map(str, range(most + 1, 10)), r"\d\d", rf"\b(?i:{words})\b"]
    return "|".join(names + too_many if most < 10 else names)


def names_in(scenario: Scenario) -> str:
    """A pattern for the start of another speaker's line."""
    return rf"\b(?:{'|'.join(['[A-Z]', *map(re.escape, scenario.script_names)])}):"


def _branch(speaker: Speaker, request: ReplyRequest) -> Branch:
    scenario, history, settings = speaker.agent.manifest.scenario, request.history, request.settings
    side = 1 - history[-1].speaker if history else 0
    lines = (*scenario.script(history), scenario.line_start(side))
    plain = Branch(lines, request.seed, rated_after=lines if request.rated else None)
    return request.treatment.apply(plain, settings, speaker) if settings.strength else plain


def _whole(reply: Reply) -> str:
    """A reply that ran out of tokens ends at its last full sentence, if it has one."""
    sentences = None if reply.ended else re.match(r".*[.!?]", reply.text)
    return tidy(sentences[0] if sentences else reply.text)
