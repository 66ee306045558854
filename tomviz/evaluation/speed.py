"""Timing the packed path against the plain one, through the worker and with its disk cache off."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import TypeVar

import numpy as np

from tomviz.data.sources import load_stories
from tomviz.perspective import intervention, survey
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.intervention import Subject, Variant
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.sweep import grid
from tomviz.perspective.views import pose_story, view_stories
from tomviz.results.study import Readout, Version
from tomviz.serving.client import Client
from tomviz.serving.protocol import Scores
from tomviz.serving.supervisor import Worker

_TRAINING_STORIES = 6
_PLAIN_SAMPLE = 7
T = TypeVar("T")


@dataclass(frozen=True)
class Speed:
    """`largest_difference` is between the two paths' log-probabilities for the same edits."""

    sweep_per_second: float
    plain_per_second: float
    sweep_vs_plain: float
    slider_layer: int
    slider_seconds: float
    slider_vs_full_pass: float
    largest_difference: float


def measure_speed(worker: Worker, n_stories: int, slider_layer: int) -> Speed:
    """The sweep's time includes fitting the projections, and each story's own prompt."""
    client, layers = Client(worker), range(worker.wait().model.n_layers)
    subjects = _subjects(client, n_stories + _TRAINING_STORIES)
    pairs = {layer: survey.pairs_at([s.views for s in subjects], layer) for layer in layers}
    folds = (np.arange(len(subjects)) >= n_stories).astype(int)
    # A study compiles each kernel once in many stories, so that stays out of the timing.
    warm_up = grid(subjects[-1], HeldOut(pairs, folds, fold=0, seed=0), layers)
    intervention.score(client, subjects[-1], warm_up)
    intervention.score(client, subjects[-1], warm_up[:1], plain=True)
    held_out = HeldOut(pairs, folds, fold=0, seed=0)

    def sweep(subject: Subject) -> tuple[list[Variant], Scores]:
        variants = grid(subject, held_out, layers)
        return variants, intervention.score(client, subject, variants)

    slowly = partial(intervention.score, client, plain=True)
    swept, sweep_seconds, passes, slides, differences = 0, 0.0, [], [], []
    for subject in subjects[:n_stories]:
        (variants, packed), seconds = _timed(sweep, subject)
        swept, sweep_seconds = swept + len(variants), sweep_seconds + seconds

        sample = np.linspace(0, len(variants) - 1, _PLAIN_SAMPLE).astype(int)
        plain, seconds = _timed(slowly, subject, [variants[i] for i in sample])
        passes.append(seconds / (_PLAIN_SAMPLE + 1))  # the unedited prompt takes a pass too
        differences.append(np.abs(plain.after.answers - packed.after.answers[sample]).max())

        for variant in [v for v in variants if v.layer == slider_layer][:9]:
            slides.append(_timed(intervention.score, client, subject, [variant])[1])

    per_second, full_pass, slide = swept / sweep_seconds, float(np.mean(passes)), median(slides)
    return Speed(
        sweep_per_second=per_second,
        plain_per_second=1 / full_pass,
        sweep_vs_plain=per_second * full_pass,
        slider_layer=slider_layer,
        slider_seconds=slide,
        slider_vs_full_pass=full_pass / slide,
        largest_difference=float(max(differences)),
    )


def _subjects(client: Client, count: int) -> list[Subject]:
    posed = {
        story.id: prompts
        for story in load_stories("builtin", limit=count).stories
        if (prompts := pose_story(client, story, rewrite_story(story), Readout.COMPLETION))
    }
    views = view_stories(client, list(posed.values()))
    return [
        Subject(story, prompts[Version.FALSE_BELIEF][0], story_views)
        for (story, prompts), story_views in zip(posed.items(), views, strict=True)
    ]


def _timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start
