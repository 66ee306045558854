"""The perspective study from end to end, as one resumable job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tomviz.artifacts.jobs import HopelessError
from tomviz.artifacts.kinds.study import (
    DataInfo,
    Manifest,
    Status,
    Study,
    Version,
)
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Progress, Watch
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
from tomviz.runtime.jobs import Run, running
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
    with running(request, worker, watch) as run:
        layers = _checked_layers(request, run.model)
        rewrites: dict[str, Rewrite] = {}
        for story in stories.stories:
            run.report(Progress(f"Rewriting story {len(rewrites) + 1} of {len(stories.stories)}"))
            rewrites[story.id] = rewrite_story(story, request.service_model)
        # The folder is named for all that the result depends on, so none is ever overwritten.
        inputs = (stories.source, stories.checksum, rewrites_checksum(rewrites))
        settings = (request.layers, request.readout, request.seed, ALPHAS)
        folder = Study.folder_for(stories.source, run.model, inputs, settings)
        return run.produce(
            Study, folder, partial(_conduct, request, run, layers, stories, rewrites)
        )


def _conduct(
    request: StudyRequest,
    run: Run,
    layers: Sequence[int],
    story_set: StorySet,
    rewrites: Mapping[str, Rewrite],
) -> None:
    client, model, meter = run.client, run.model, run.meter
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
    sweep = Sweep(client, subjects, kept["fold"].to_numpy(), pairs, request.seed, meter, run.piece)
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
    activations = {str(layer): pair.stacked for layer, pair in pairs.items()}
    Study(run.folder, manifest, table, fits, edits).save(activations=activations)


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
