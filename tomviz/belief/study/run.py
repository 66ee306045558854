"""The perspective study from end to end, as one resumable job."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from tomviz.belief import survey
from tomviz.belief.accuracy.run import AccuracyRequest
from tomviz.belief.readouts import READOUTS
from tomviz.belief.request import JobRequest, checked_layers
from tomviz.belief.result import Version
from tomviz.belief.rewrite.corrections import TO_CONFIRM
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import ONE_ENDING, Condition, Story, StorySet
from tomviz.belief.study.interventions import INTERVENTIONS, installed_effects
from tomviz.belief.study.material import keep_rewrites, rewrites_checksum
from tomviz.belief.study.projection import ALPHAS
from tomviz.belief.study.result import DataInfo, Manifest, Status, Study
from tomviz.belief.study.sweep import Design, Subject, Sweep, cost_per_edit, pairs_at
from tomviz.core.model import ModelInfo
from tomviz.engine.hub import layer_count
from tomviz.engine.run import Run, running
from tomviz.engine.subject import find_belief_adapter
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.jobs import HopelessError
from tomviz.store.progress import Progress, Watch

MAX_ALPHAS = 30

_MIN_TRAINING_STORIES = 3  # leave-one-out with an intercept needs two others
_EXPECTED_KEPT = 0.6


@dataclass(frozen=True)
class StudyRequest(JobRequest):
    """`layers` of None means every layer, and `alphas` of None the usual ones."""

    kind = Study.kind

    condition: Condition = Condition.FORWARD_BELIEF
    layers: tuple[int, ...] | None = None
    service_model: str | None = None
    seed: int = 0
    alphas: tuple[float, ...] | None = None

    @property
    def grid(self) -> dict[str, tuple[float, ...]]:
        """Each projection's values of α."""
        return dict.fromkeys(ALPHAS, self.alphas) if self.alphas else ALPHAS


def parse_alphas(text: str | None) -> tuple[float, ...] | None:
    """Numbers separated by commas or spaces. Blank means the usual ones."""
    with suppress(ValueError):
        alphas = {float(f"{float(word):g}") for word in (text or "").replace(",", " ").split()}
        if len(alphas) <= MAX_ALPHAS and all(1e-30 < alpha < 1e30 for alpha in alphas):
            return tuple(sorted(alphas)) or None
    raise TomvizError(
        f"Give α as up to {MAX_ALPHAS} numbers above 0, such as 0.001,0.1,1, and not as {text!r}."
    )


def stories_for(request: StudyRequest) -> StorySet:
    """The request's stories, if they are of a condition that can be rewritten."""
    if not request.condition.is_forward:
        raise TomvizError(
            f"{request.condition} has no percept to rewrite, so it is measured by accuracy alone: "
            f"run `tomviz accuracy {request.stories}`."
        )
    return load_stories(request.stories, request.condition, request.limit)


def feasible(request: StudyRequest) -> StudyRequest:
    """The request as a job keeps it. One that can never finish is refused before a model loads."""
    story_set, readout = stories_for(request), request.readout and READOUTS.find(request.readout)
    whole = [story for story in story_set.stories if story.has_both_endings]
    if len(whole) <= _MIN_TRAINING_STORIES and len(whole) < len(story_set.stories):
        command = AccuracyRequest(request.stories).command
        raise HopelessError(
            f"Too few of these stories have two endings. {ONE_ENDING} Try `{command}`."
        )
    readable = [s for s in whole if not readout or readout.questions(s.false_belief)]
    if len(readable) <= _MIN_TRAINING_STORIES:
        raise HopelessError(
            f"Too few stories to fit a projection: {len(readable)} can be read, and a study needs "
            f"{_MIN_TRAINING_STORIES + 1} that the model answers correctly. Give it 20 or more."
        )
    if not request.service_model:
        _require_confirmed(readable)
    if request.model.adapter:
        find_belief_adapter(request.model.name)
    if request.seed < 0:
        raise TomvizError(f"The seed must be 0 or more, not {request.seed}.")
    if request.layers and (n_layers := layer_count(request.model.stock.name)):
        checked_layers(request.layers, n_layers, request.model.name)
    return replace(request, stories=story_set.source)


def run_study(request: StudyRequest, worker: Worker, watch: Watch | None = None) -> Study:
    """Run the study, resume it, or return it if it is already finished."""
    request = feasible(request)
    stories = stories_for(request)
    with running(request, worker, watch) as run:
        rewrites: dict[str, Rewrite] = {}
        for story in stories.stories:
            run.report(Progress(f"Rewriting story {len(rewrites) + 1} of {len(stories.stories)}"))
            rewrites[story.id] = rewrite_story(story, request.service_model)
        # The folder is named for all that the result depends on, so none is ever overwritten.
        columns = [(s.id, dict(s.own_columns)) for s in stories.stories if s.own_columns]
        inputs = (stories.source, stories.checksum, rewrites_checksum(rewrites), *columns)
        settings = (request.layers, request.readout, request.seed, request.grid)
        edits = [(effect.name, effect.edits, effect.swept) for effect in installed_effects()]
        plugins = request.plugin_checksums(*INTERVENTIONS.values())
        reasons = {s.id: _why_left_out(s, rewrites[s.id]) for s in stories.stories}
        left_out = {name: why for name, why in reasons.items() if why}
        folder = Study.folder_for(
            stories.source, run.model, inputs, settings, edits, plugins, left_out
        )
        return run.produce(
            Study, folder, partial(_conduct, request, run, stories, rewrites, left_out)
        )


def _require_confirmed(stories: Sequence[Story]) -> None:
    usable = (story for story in stories if not _why_left_out(story, rewrite_story(story)))
    if len(list(islice(usable, _MIN_TRAINING_STORIES + 1))) <= _MIN_TRAINING_STORIES:
        raise HopelessError(f"Too few stories to fit a projection. {TO_CONFIRM}")


def _why_left_out(story: Story, rewrite: Rewrite) -> Status | None:
    if not story.has_both_endings:
        return Status.ONE_ENDING
    return Status.UNCONFIRMED if rewrite.doubts else None


def _conduct(
    request: StudyRequest,
    run: Run,
    story_set: StorySet,
    rewrites: Mapping[str, Rewrite],
    left_out: Mapping[str, Status],
) -> None:
    client, model, meter = run.client, run.model, run.meter
    stories = [story for story in story_set.stories if story.id not in left_out]
    layers = checked_layers(request.layers, model.n_layers, model.name)
    design = Design(request.grid)
    sweep_cost = design.edits_per_layer * cost_per_edit(layers, model.n_layers)
    story_cost = survey.reading_cost(len(Version)) + _EXPECTED_KEPT * sweep_cost
    meter.expect(survey.bias_cost(stories) + len(stories) * story_cost)
    bias = survey.measure_letter_bias(client, stories, meter)
    readout = request.readout or survey.suitable_readout(bias, request.model, stories)

    posed = {
        s.id: p for s in stories if (p := survey.pose_story(client, s, rewrites[s.id], readout))
    }
    meter.expect(len(posed) * story_cost)
    views = survey.survey(client, posed, meter)
    table = _answer_table(story_set.stories, views, left_out)
    table.insert(1, "fold", survey.assign_folds(len(table), request.seed))
    kept = table[table["status"] == Status.KEPT]
    _check_enough(table, kept, model)

    subjects = [Subject(s, posed[s][Version.FALSE_BELIEF][0], views[s]) for s in kept["story"]]
    kept_views = [subject.views for subject in subjects]
    pairs = {layer: pairs_at(kept_views, layer) for layer in layers}
    folds = kept["fold"].to_numpy()
    fits, edits = Sweep(run, subjects, folds, pairs, request.seed, design).tables()

    manifest = Manifest(
        model=model,
        data=DataInfo(story_set.source, story_set.condition, request.limit, story_set.checksum),
        service_model=request.service_model,
        rewrites_checksum=rewrites_checksum(rewrites),
        readout=readout,
        letter_bias=bias,
        layers=tuple(layers),
        alphas=request.grid,
        seed=request.seed,
        command=request.command,
        interventions=tuple(design.effects),
    )
    keep_rewrites(rewrites)
    activations = {str(layer): pair.stacked for layer, pair in pairs.items()}
    table = survey.with_own_columns(table, story_set.stories)
    Study(run.folder, manifest, table, fits, edits).save(activations=activations)


def _answer_table(
    stories: Sequence[Story], views: Mapping[str, survey.Views], left_out: Mapping[str, Status]
) -> pd.DataFrame:
    """Each story's status, and its answers' probabilities in each of its versions."""
    rows = []
    for story in stories:
        status = left_out.get(story.id, Status.UNREADABLE)
        chances: dict[str, float] = {}
        for version, view in views.get(story.id, {}).items():
            named = zip(("noticed", "missed", "other"), view.chances, strict=False)
            chances |= {f"{version}_p_{answer}": chance for answer, chance in named}
            if version is Version.FALSE_BELIEF:
                status = Status.KEPT if version.is_right(*view.chances) else Status.WRONG
        rows.append({"story": story.id, "status": str(status), **chances})
    return pd.DataFrame(rows)


def _check_enough(table: pd.DataFrame, kept: pd.DataFrame, model: ModelInfo) -> None:
    largest_fold = np.bincount(kept["fold"], minlength=survey.N_FOLDS).max()
    if len(kept) - largest_fold < _MIN_TRAINING_STORIES:
        unreadable = int((table["status"] == Status.UNREADABLE).sum())
        advice = f" {TO_CONFIRM}" if (table["status"] == Status.UNCONFIRMED).any() else ""
        raise HopelessError(
            f"Too few stories to fit a projection: {model.short_name} answers {len(kept)} of "
            f"{len(table)} correctly, and {unreadable} can't be read from one token. Each fold "
            f"needs {_MIN_TRAINING_STORIES} correct stories outside it. Use more stories, another "
            f"readout or a stronger model; the answers so far stay cached.{advice}"
        )
