"""The agent's next turn, spoken plainly, steered, or under one of the controls."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.lookup import require_fit
from tomviz.backends.protocol import Branch, Generate, Lora, Reply, Sampling
from tomviz.data.dialogues import Turn
from tomviz.data.tables import tidy
from tomviz.runtime.client import Client
from tomviz.scenarios import script
from tomviz.steering.vectors import SteeringSettings, random_like

FLUENCY_LIMIT = 1.5

_TOO_MANY = (
    r"[4-9]|\d\d|\b(?i:four|five|six|seven|eight|nine|ten|eleven|twelve|\w+(?<!can)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozens?|hundreds?|thousands?)\b"
)
_ANOTHER_SPEAKER = r"\b[A-Z]:"
SAMPLING = Sampling(
    temperature=0.7,
    min_p=0.1,
    max_tokens=56,
    longest_repeat=7,
    forbidden=f"{_TOO_MANY}|{_ANOTHER_SPEAKER}",
)


class Steerer(StrEnum):
    DIALS = "dials"
    LATENTQA = "latentqa"


class ReplyKind(StrEnum):
    PLAIN = "plain"
    STEERED = "steered"
    PROMPTED = "prompted"
    RANDOM = "random"


@dataclass(frozen=True)
class ReplyRequest:
    """A turn to be spoken by whoever didn't speak last. A rated one is checked for fluency.

    With `adapters`, it is steered by those files, each at its strength, and not by the vectors.
    """

    history: tuple[Turn, ...]
    voice: ReplyKind
    dials: SteeringSettings
    seed: int
    rated: bool = True
    adapters: Mapping[Path, float] | None = None


@dataclass(frozen=True)
class Speech:
    """`surprisals` says, in nats, how unexpected each token is to the plain agent."""

    text: str
    surprisals: tuple[float, ...]

    @property
    def perplexity(self) -> float:
        return float(np.exp(np.mean(self.surprisals)))

    def is_strained(self, plain: "Speech") -> bool:
        """Whether it is less fluent than FLUENCY_LIMIT allows, by more than one reply's noise."""
        noise = sum(np.var(s.surprisals) / len(s.surprisals) for s in (self, plain)) ** 0.5
        return bool(np.log(self.perplexity / plain.perplexity / FLUENCY_LIMIT) > noise)


def speak(
    client: Client,
    agent: Agent,
    cues: Sequence[ReplyRequest],
    watch: Callable[[tuple[str, ...]], object] = lambda _: None,
) -> list[Speech]:
    """Speak every cue in one batch. `watch` is shown the texts as they grow."""
    require_fit(agent, client.ready.model)
    request = Generate(tuple(_branch(agent, cue) for cue in cues), SAMPLING, agent.adapter)
    return [Speech(_whole(reply), reply.surprisals) for reply in client.generate(request, watch)]


def _branch(agent: Agent, cue: ReplyRequest) -> Branch:
    lead = script.cue(1 - cue.history[-1].speaker if cue.history else 0)
    said = script.lines(cue.history)
    plain = Branch((*said, lead), cue.seed, rated_after=(*said, lead) if cue.rated else None)
    if cue.voice is ReplyKind.PLAIN or not cue.dials.strength:
        return plain
    if cue.voice is ReplyKind.PROMPTED:
        instruction = cue.dials.instruction(lead.removesuffix(":"))
        return replace(plain, lines=(*said, instruction, lead)) if instruction else plain
    is_control = cue.voice is ReplyKind.RANDOM
    if cue.adapters is not None:
        scramble = cue.seed if is_control else None
        return replace(plain, loras={Lora(path, scramble): s for path, s in cue.adapters.items()})
    steering = cue.dials.steering(agent)
    return replace(plain, steering=random_like(steering, cue.seed) if is_control else steering)


def _whole(reply: Reply) -> str:
    """A reply that ran out of tokens ends at its last full sentence, if it has one."""
    sentences = None if reply.ended else re.match(r".*[.!?]", reply.text)
    return tidy(sentences[0] if sentences else reply.text)
