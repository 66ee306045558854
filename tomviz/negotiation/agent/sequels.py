"""An agent's next turn in a human dialogue, by which steering methods are scored and judged."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, Generate, Reply, Sampling
from tomviz.negotiation.agent.exchanges import Speech
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.parts.result import require_fit
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import Speaker, SteeringSettings, Treatment

SAMPLING = Sampling(temperature=0.7, min_p=0.1, max_tokens=56, longest_repeat=7)
_TWO_TO_NINE = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
_FROM_TEN = (
    r"ten|eleven|twelve|\w+(?<!can)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|dozens?|hundreds?|thousands?"
)


@dataclass(frozen=True)
class ReplyRequest:
    """A turn to be spoken by whoever didn't speak last. A rated one is checked for fluency."""

    history: tuple[Turn, ...]
    treatment: Treatment
    settings: SteeringSettings
    seed: int
    rated: bool = True


def speak(
    client: Client,
    speaker: Speaker,
    requests: Sequence[ReplyRequest],
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
) -> list[Speech]:
    """Generate every reply in one batch. `watch` is shown the texts as they grow."""
    agent = speaker.agent
    assert isinstance(agent, Agent)
    require_fit(agent, client.ready.model)
    branches = tuple(_branch(agent.manifest.scenario, speaker, request) for request in requests)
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


def _branch(scenario: Scenario, speaker: Speaker, request: ReplyRequest) -> Branch:
    history, settings = request.history, request.settings
    side = 1 - history[-1].speaker if history else 0
    lines = (*scenario.script(history), scenario.line_start(side))
    plain = Branch(lines, request.seed, rated_after=lines if request.rated else None)
    return request.treatment.apply(plain, settings, speaker) if settings.strength else plain


def _whole(reply: Reply) -> str:
    """A reply that ran out of tokens ends at its last full sentence, if it has one."""
    sentences = None if reply.ended else re.match(r".*[.!?]", reply.text)
    return tidy(sentences[0] if sentences else reply.text)
