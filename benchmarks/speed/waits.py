"""What a person waits for, in plain passes, and a command's start against a bare script's."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import tomviz.concepts
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.proposal import propose
from tomviz.belief.lines.result import follow
from tomviz.belief.lines.topic import Topic
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.story import StoryTrace, trace_story
from tomviz.concepts.pairs import read_contrasts
from tomviz.concepts.run import ConceptRequest, fit_concept
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec

from .figures import Figure, one_pass, timed

_PAIRS, _TOKENS = 12, 100
_BARE = """import sys, torch, transformers
name, dtype, text = sys.argv[1:]
ids = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
with torch.inference_mode():
    transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)(ids)
"""
_PASSAGE = "Ann puts the key in the box and goes out. Ben moves it to the bag."


def growing(client: Client, story: Story) -> tuple[Patcher, list[tuple[StoryTrace, float]]]:
    """Each state of a story's trace, with the plain passes that it took to get there."""
    start, layers = time.perf_counter(), range(client.ready.model.n_layers)
    patcher = Patcher(client, story, "answers")
    steps = [(own, time.perf_counter() - start) for own in trace_story(patcher, layers)]
    unit = one_pass(client, patcher.ending.prompt.ids)
    return patcher, [(own, seconds / unit) for own, seconds in steps]


def wait_figures(client: Client, spec: ModelSpec, repeats: int) -> Iterator[Figure]:
    """Give it the taught model, in which a trace has something to find."""
    traces = [growing(client, own)[1] for own in load_stories("prose", limit=repeats).stories]
    first, last = (median(steps[at][1] for steps in traces) for at in (0, -1))
    yield Figure("first_map_passes", "A trace's first map: plain passes", first, at_most=4)
    yield Figure("trace_passes", "  until its strong cells are exact", last, at_most=15)
    stories = load_stories("shortcuts").stories[:: 7 + 1][:repeats]
    passes = median(_lines(client, story.false_belief.story) for story in stories)
    yield Figure("lines_passes", "A passage's belief lines: plain passes", passes, at_most=3)
    contrasts = read_contrasts(Path(tomviz.concepts.__file__).with_name("examples") / "warm.csv")
    request = ConceptRequest("timed", spec, replace(contrasts, pairs=contrasts.pairs[:_PAIRS]))
    passes = timed(fit_concept, client, request)[1] / one_pass(client, tuple(range(_TOKENS)))
    what = f"A concept from {_PAIRS} pairs: passes over {_TOKENS} tokens"
    yield Figure("concept_passes", what, passes, at_most=25)


def start_figures(spec: ModelSpec, repeats: int) -> Iterator[Figure]:
    """Each repeat has a new passage, so the command can reuse nothing."""
    ours, bare = [], []
    for text in (f"On day {repeat}, {_PASSAGE}" for repeat in range(repeats)):
        model = ["--model", spec.name, "--dtype", spec.dtype]
        ours.append(_seconds(["-m", "tomviz", "beliefs", text, *model]))
        bare.append(_seconds(["-c", _BARE, spec.name, "float32", text]))
    yield Figure("command_seconds", "`tomviz beliefs`, from start to end: seconds", median(ours))
    what = "  times a script that loads the model and runs it once"
    yield Figure("command_vs_script", what, median(ours) / median(bare), at_most=1.2)


def _lines(client: Client, text: str) -> float:
    passage = Passage.of(text)
    _, seconds = timed(lambda: follow(client, passage, propose(client, passage, Topic())))
    return seconds / one_pass(client, client.tokenise([text]).ids)


def _seconds(arguments: Sequence[str]) -> float:
    run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return timed(run)[1]
