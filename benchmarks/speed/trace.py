"""Timing one story's exact trace, which the other libraries can run too."""

from collections.abc import Iterator
from dataclasses import dataclass

from tomviz.belief.stories.sources import load_stories
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.story import StoryTrace, trace_story
from tomviz.engine.client import Client

from .figures import Figure, timed


@dataclass(frozen=True)
class Traced:
    """The time includes reading both endings, the logit lens, the heads and the noise controls."""

    patcher: Patcher
    trace: StoryTrace
    seconds: float

    @property
    def patches_per_second(self) -> float:
        return len(self.trace.patches) / self.seconds


def run_trace(client: Client) -> Traced:
    def work() -> tuple[Patcher, StoryTrace]:
        patcher = Patcher(client, load_stories("builtin").stories[0], "answers")
        *_, whole = trace_story(patcher, range(client.ready.model.n_layers), exact=True)
        return patcher, whole

    found, seconds = timed(work)
    return Traced(*found, seconds)


def trace_figures(traced: Traced) -> Iterator[Figure]:
    yield Figure("trace_seconds", "One story's trace, at every layer: seconds", traced.seconds)
    yield Figure("trace_per_second", "  patches a second", traced.patches_per_second)
