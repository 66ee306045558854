"""The perspective study from end to end, as one resumable job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.artifacts import files
from tomviz.artifacts.jobs import HopelessError
from tomviz.artifacts.kinds.study import (
    KIND,
    DataInfo,
    Manifest,
    Status,
    Study,
    Version,
    load_study,
    save_study,
)
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.data.sources import load_stories
from tomviz.data.stories import StorySet
from tomviz.errors import TomvizError
from tomviz.perspective import survey
from tomviz.perspective.folds import N_FOLDS, assign_folds
from tomviz.perspective.intervention import Subject
from tomviz.perspective.material import keep_rewrites, rewrites_checksum
from tomviz.perspective.projection import ALPHAS
from tomviz.perspective.request import StudyRequest
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.sweep import Sweep, cost_per_story
from tomviz.perspective.views import pose_story, suitable_readout
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker

_MIN_TRAINING_STORIES = 3  # leave-one-out with an intercept needs two others
_EXPECTED_KEPT = 0.6


def stories_for(request: StudyRequest) -> StorySet:
    """The request's stories. Call it first to refuse a bad request before any model loads."""
    if not request.condition.is_forward:
        raise TomvizError(
            f"{request.condition} has no percept to rewrite, so it is measured by accuracy alone: "
            f"run `tomviz accuracy {request.stories}`."
        )
    return load_stories(request.stories, request.condition, request.limit)


def run_study(request: StudyRequest, worker: Worker, watch: Watch | None = None) -> Study:
    """Run the study, resume it, or return it if it is already finished."""
    stories = stories_for(request)
    request = replace(request, stories=stories.source)
    with request.job.running(watch) as report:
        model = worker.wait(lambda loading: report(Progress(loading.message))).model
        layers = _checked_layers(request, model)
        rewrites: dict[str, Rewrite] = {}
        for story in stories.stories:
            report(Progress(f"Rewriting story {len(rewrites) + 1} of {len(stories.stories)}"))
            rewrites[story.id] = rewrite_story(story, request.service_model)
        # The folder is named for all that the result depends on, so none is ever overwritten.
        inputs = (stories.source, stories.checksum, rewrites_checksum(rewrites))
        settings = (request.layers, request.readout, request.seed, ALPHAS)
        folder = files.folder_for(KIND, stories.source, model, inputs, settings)
        if not files.is_bundle(folder):
            client = Client.for_job(worker, request.job)
            _conduct(request, client, model, layers, stories, rewrites, folder, Meter(report))
    return load_study(folder)


def _conduct(
    request: StudyRequest,
    client: Client,
    model: ModelInfo,
    layers: Sequence[int],
    story_set: StorySet,
    rewrites: Mapping[str, Rewrite],
    folder: Path,
    meter: Meter,
) -> None:
    stories = story_set.stories
    sweep_cost = cost_per_story(layers, model.n_layers)
    story_cost = survey.reading_cost(len(Version)) + _EXPECTED_KEPT * sweep_cost
    meter.expect(survey.bias_cost(stories) + len(stories) * story_cost)
    bias = survey.survey_letter_bias(client, stories, meter)
    readout = request.readout or suitable_readout(bias)

    posed = {s.id: p for s in stories if (p := pose_story(client, s, rewrites[s.id], readout))}
    meter.expect(len(posed) * story_cost)
    views = survey.survey(client, posed, meter)
    table = survey.answer_table(stories, views)
    table.insert(1, "fold", assign_folds(len(stories), request.seed))
    kept = table[table["status"] == Status.KEPT]
    _check_enough(table, kept, model)

    subjects = [Subject(s, posed[s][Version.FALSE_BELIEF][0], views[s]) for s in kept["story"]]
    pairs = {
        layer: survey.pairs_at([subject.views for subject in subjects], layer) for layer in layers
    }
    job = request.job
    sweep = Sweep(
        client,
        subjects,
        kept["fold"].to_numpy(),
        pairs,
        request.seed,
        meter,
        piece=lambda key, compute: job.piece((folder.name, key), compute),
    )
    fits, edits = sweep.run()

    manifest = Manifest(
        model=model,
        data=DataInfo(story_set.source, story_set.condition, request.limit, story_set.checksum),
        service_model=request.service_model,
        rewrites_checksum=rewrites_checksum(rewrites),
        readout=readout,
        letter_bias=bias,
        layers=tuple(layers),
        alphas=ALPHAS,
        seed=request.seed,
        command=request.command,
    )
    keep_rewrites(rewrites)
    save_study(Study(folder, manifest, table, fits, edits), pairs)


def _checked_layers(request: StudyRequest, model: ModelInfo) -> Sequence[int]:
    layers = request.layers or range(model.n_layers)
    if max(layers) >= model.n_layers:
        raise TomvizError(
            f"{model.short_name} has layers 0 to {model.n_layers - 1}, so no layer {max(layers)}."
        )
    return layers


def _check_enough(table: pd.DataFrame, kept: pd.DataFrame, model: ModelInfo) -> None:
    largest_fold = np.bincount(kept["fold"], minlength=N_FOLDS).max()
    if len(kept) - largest_fold < _MIN_TRAINING_STORIES:
        unreadable = int((table["status"] == Status.UNREADABLE).sum())
        raise HopelessError(
            f"Too few stories to fit a projection: {model.short_name} answers {len(kept)} of "
            f"{len(table)} correctly, and {unreadable} can't be read from one token. Each fold "
            f"needs {_MIN_TRAINING_STORIES} correct stories outside it. Use more stories, another "
            "readout or a stronger model; the answers so far stay cached."
        )
