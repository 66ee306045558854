"""Tracing a set of stories, as one resumable job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from tomviz.belief.endings import endings_of
from tomviz.belief.request import JobRequest, checked_layers
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story, StorySet
from tomviz.belief.survey import N_FOLDS
from tomviz.belief.trace import probes as probing
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.result import Trace, TraceManifest
from tomviz.engine.run import Run, running
from tomviz.engine.supervisor import Worker
from tomviz.store.jobs import HopelessError
from tomviz.store.progress import Watch

PATCHED = 24  # the first stories of a set. The probes use them all.

_PATCHING_COST = 0.5  # of a story at one layer, beside reading it for the probes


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
    """Run the job, resume it, or return its result if it is already finished."""
    stories = stories_to_trace(request)
    request = replace(request, stories=stories.source)
    inputs = (stories.checksum, request.readout, request.layers, PATCHED)
    with running(request, worker, watch) as run:
        folder = Trace.folder_for(stories.source, run.model, inputs, *request.plugin_checksums())
        return run.produce(Trace, folder, partial(_trace, request, run, stories))


def _trace(request: TraceRequest, run: Run, story_set: StorySet) -> None:
    stories, readout = story_set.stories, request.readout or "answers"
    is_probed = stories[0].has_both_endings
    stories = stories if is_probed else stories[:PATCHED]
    layers = checked_layers(request.layers, run.model.n_layers, run.model.name)
    cost, patched, examples = _PATCHING_COST * len(layers), [], []
    run.meter.expect(len(stories) + cost * len(stories[:PATCHED]))
    for number, story in enumerate(stories, start=1):
        if number <= PATCHED:
            patched.append(_tables(run, story, readout, layers))
        if is_probed:
            if (saved := run.job.saved(key := (run.folder.name, story.id))) is None:
                read = probing.examples_of(run.client, endings_of(run.client, story, "answers"))
                run.job.save(key, saved := {"examples": read})
            examples.append(saved["examples"])
        run.meter.advance(
            f"Tracing story {number} of {len(stories)}", 1 + cost * (number <= PATCHED)
        )
    patches, margins, lens = (
        pd.concat(own, ignore_index=True) for own in zip(*patched, strict=True)
    )
    manifest = TraceManifest(
        run.model, story_set.source, request.limit, story_set.checksum, readout, request.command
    )
    probes = probing.probe_layers(stories, np.stack(examples)) if is_probed else None
    Trace(run.folder, manifest, patches, margins, lens, probes).save()


def _tables(run: Run, story: Story, readout: str, layers: Sequence[int]) -> list[pd.DataFrame]:
    patcher = cache(lambda: Patcher(run.client, story, readout))
    makers = {
        "patches": lambda: patcher().by_part(layers),
        "stories": lambda: pd.DataFrame(
            [{"missed": patcher().missed, "noticed": patcher().noticed}]
        ),
        "lens": lambda: patcher().lens,
    }
    return [
        run.piece((name, story.id), make).assign(story=story.id) for name, make in makers.items()
    ]
