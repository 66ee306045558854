"""Accuracy alone, in every condition that a story set has, as one resumable job."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from tomviz.artifacts import files
from tomviz.artifacts.kinds.accuracy import (
    KIND,
    Accuracy,
    AccuracyManifest,
    load_accuracy,
    save_accuracy,
)
from tomviz.artifacts.kinds.study import Readout
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.data.sources import load_conditions
from tomviz.data.stories import StorySet
from tomviz.perspective import survey
from tomviz.perspective.request import AccuracyRequest
from tomviz.perspective.views import pose_story, suitable_readout
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.storage import digest


def run_accuracy(request: AccuracyRequest, worker: Worker, watch: Watch | None = None) -> Accuracy:
    """Run the job, resume it, or return its result if it is already finished."""
    sets = load_conditions(request.stories, request.limit)
    source, checksum = sets[0].source, digest([story_set.checksum for story_set in sets])
    request = replace(request, stories=source)
    with request.job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        folder = files.folder_for(KIND, source, model, source, checksum, request.readout)
        if not files.is_bundle(folder):
            client, meter = Client.for_job(worker, request.job), Meter(report)
            stories = sets[0].stories
            meter.expect(
                survey.bias_cost(stories) + survey.reading_cost(2 * len(sets) * len(stories))
            )
            bias = survey.survey_letter_bias(client, stories, meter)
            readout = request.readout or suitable_readout(bias)
            manifest = AccuracyManifest(
                model, source, request.limit, checksum, readout, bias, request.command
            )
            save_accuracy(Accuracy(folder, manifest, _answers(client, sets, readout, meter)))
    return load_accuracy(folder)


def _answers(
    client: Client, sets: Sequence[StorySet], readout: Readout, meter: Meter
) -> pd.DataFrame:
    # One story's conditions share most of their text, so they are captured next to each other.
    posed = {
        (story_set.condition, story.id): prompts
        for tellings in zip(*(story_set.stories for story_set in sets), strict=True)
        for story_set, story in zip(sets, tellings, strict=True)
        if (prompts := pose_story(client, story, None, readout))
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
