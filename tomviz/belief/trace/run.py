"""Tracing a set of stories, as one resumable job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from tomviz.belief.endings import endings_of
from tomviz.belief.request import JobRequest, checked_layers
from tomviz.belief.result import StoryManifest
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story, StorySet
from tomviz.belief.survey import N_FOLDS
from tomviz.belief.trace.last_token import places_among
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.probes import examples_of, probe_layers
from tomviz.belief.trace.result import Trace
from tomviz.core.sites import Part
from tomviz.engine.run import Run
from tomviz.engine.supervisor import Worker
from tomviz.store.jobs import HopelessError
from tomviz.store.progress import Watch

PATCHED = 24  # the first stories of a set. The probes use them all.

_PATCHING_COST = 0.5  # of a story at one layer, beside reading it for the probes
_HEADS_COST = 0.1


@dataclass(frozen=True)
class TraceRequest(JobRequest):
    """`layers` are those to patch, by default all."""

    kind = Trace.kind

    layers: tuple[int, ...] | None = None


def stories_to_trace(request: TraceRequest) -> StorySet:
    """Those with both endings, if there are any, since the two kinds of patch don't compare."""
    stories = load_stories(request.stories, limit=request.limit)
    if whole := tuple(story for story in stories.stories if story.has_both_endings):
        stories = replace(stories, stories=whole)
    if whole and len(whole) < N_FOLDS:
        raise HopelessError(f"The probes need {N_FOLDS} stories or more. Trace fewer one by one.")
    return stories


def run_trace(request: TraceRequest, worker: Worker, watch: Watch | None = None) -> Trace:
    stories = stories_to_trace(request)
    request = replace(request, stories=stories.source)
    inputs = [(stories.checksum, request.readout, request.layers, PATCHED)]
    return request.produce(Trace, inputs, partial(_trace, request, stories), worker, watch)


def _trace(request: TraceRequest, story_set: StorySet, run: Run) -> None:
    is_probed = story_set.stories[0].has_both_endings
    stories = story_set.stories if is_probed else story_set.stories[:PATCHED]
    readout = request.readout or "answers"
    layers = checked_layers(request.layers, run.model.n_layers, run.model.name)
    with_heads = places_among(run.client.ready, layers).get(Part.HEAD, []) if is_probed else []
    patching_cost = _PATCHING_COST * len(layers) + _HEADS_COST * len(with_heads)
    run.meter.expect(len(stories) + patching_cost * len(stories[:PATCHED]))

    patched, examples = [], []
    for number, story in enumerate(stories, start=1):
        if is_patched := number <= PATCHED:
            patched.append(_tables(run, story, readout, layers, with_heads))
        if is_probed:
            examples.append(_examples(run, story))
        cost = 1 + patching_cost * is_patched
        run.meter.advance(f"Tracing story {number} of {len(stories)}", cost)

    tables = {n: pd.concat([own[n] for own in patched], ignore_index=True) for n in patched[0]}
    probes = probe_layers(stories, np.stack(examples)) if is_probed else None
    manifest = StoryManifest(
        run.model, story_set.source, request.limit, story_set.checksum, readout, request.command
    )
    Trace(run.folder, manifest, **tables, probes=probes).save()


def _tables(
    run: Run, story: Story, readout: str, layers: Sequence[int], with_heads: Sequence[int]
) -> dict[str, pd.DataFrame]:
    """One story's rows. If a resumed job has them all, the model isn't asked."""
    patcher = cache(lambda: Patcher(run.client, story, readout))
    makers = {
        "patches": lambda: patcher().by_part(layers),
        "stories": lambda: pd.DataFrame(
            [{"missed": patcher().missed, "noticed": patcher().noticed}]
        ),
        "lens": lambda: patcher().lens,
    }
    if with_heads:
        makers["heads"] = lambda: _heads(patcher(), with_heads)
    return {n: run.piece((n, story.id), make).assign(story=story.id) for n, make in makers.items()}


def _heads(patcher: Patcher, layers: Sequence[int]) -> pd.DataFrame:
    assert patcher.last_token
    return patcher.last_token.exactly(Part.HEAD, layers).drop(columns="exact")


def _examples(run: Run, story: Story) -> np.ndarray:
    def read() -> dict[str, np.ndarray]:
        return {"examples": examples_of(run.client, endings_of(run.client, story, "answers"))}

    return run.arrays(story.id, read)["examples"]
