"""Accuracy alone, in every condition that a story set has, as one resumable job."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import pandas as pd

from tomviz.artifacts.kinds.accuracy import Accuracy, AccuracyManifest
from tomviz.artifacts.progress import Meter, Watch
from tomviz.data.sources import load_conditions
from tomviz.data.stories import StorySet
from tomviz.perspective import survey
from tomviz.perspective.request import AccuracyRequest
from tomviz.perspective.views import pose_story, suitable_readout
from tomviz.runtime.client import Client
from tomviz.runtime.jobs import Run, running
from tomviz.runtime.supervisor import Worker
from tomviz.storage import digest


def run_accuracy(request: AccuracyRequest, worker: Worker, watch: Watch | None = None) -> Accuracy:
    """Run the job, resume it, or return its result if it is already finished."""
    sets = load_conditions(request.stories, request.limit)
    source, checksum = sets[0].source, digest([story_set.checksum for story_set in sets])
    request = replace(request, stories=source)
    inputs = (source, checksum, request.readout, *request.plugin_checksums())
    with running(request, worker, watch) as run:
        folder = Accuracy.folder_for(source, run.model, *inputs)
        return run.produce(Accuracy, folder, partial(_measure, request, run, sets, checksum))


def _measure(request: AccuracyRequest, run: Run, sets: Sequence[StorySet], checksum: str) -> None:
    stories, meter = sets[0].stories, run.meter
    meter.expect(survey.bias_cost(stories) + survey.reading_cost(2 * len(sets) * len(stories)))
    bias = survey.measure_letter_bias(run.client, stories, meter)
    readout = request.readout or suitable_readout(bias, request.model, stories)
    manifest = AccuracyManifest(
        run.model, request.stories, request.limit, checksum, readout, bias, request.command
    )
    Accuracy(run.folder, manifest, _answers(run.client, sets, readout, meter)).save()


def _answers(client: Client, sets: Sequence[StorySet], readout: str, meter: Meter) -> pd.DataFrame:
    # One story's conditions share most of their text, so they are captured next to each other.
    posed = {
        (story_set.condition, story.id): prompts
        for alike in zip_longest(*(story_set.stories for story_set in sets))
        for story_set, story in zip(sets, alike, strict=True)
        if story and (prompts := pose_story(client, story, None, readout))
    }
    meter.expect(survey.reading_cost(2 * len(posed)))
    views = survey.survey(client, posed, meter)
    tables = [
        survey.answer_table(
            story_set.stories, {s: v for (c, s), v in views.items() if c is story_set.condition}
        ).assign(condition=str(story_set.condition))
        for story_set in sets
    ]
    return pd.concat(tables, ignore_index=True)
