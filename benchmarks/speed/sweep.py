"""Timing a study's captures and edits, on a worker whose disk cache is off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mean, median

import numpy as np

from tomviz.belief.result import Version
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.study.projection import HeldOut
from tomviz.belief.study.sweep import Design, Subject, Variant, pairs_at, score
from tomviz.belief.survey import Posed, pose_somehow, pose_story, survey
from tomviz.engine.client import Client
from tomviz.engine.protocol import Scores
from tomviz.store.progress import Meter

from .figures import Figure, in_worker, one_pass, timed
from .tuning import NEW_STORIES

TOLERANCE = 1e-3  # between two paths' log-probabilities, in float32
_TRAINING_STORIES = 7
_PLAIN_SAMPLE = 7


@dataclass(frozen=True)
class Swept:
    subject: Subject
    variants: Sequence[Variant]
    scores: Scores
    seconds: float


@dataclass(frozen=True)
class Trial:
    """Stories that were captured, and the first few of them swept, with the time that it took."""

    posed: Sequence[Posed]
    subjects: Sequence[Subject]
    capture_seconds: float
    swept: Sequence[Swept]

    @property
    def edits_per_second(self) -> float:
        return sum(len(s.variants) for s in self.swept) / sum(s.seconds for s in self.swept)


def run_trial(client: Client, n_swept: int) -> Trial:
    """A sweep's time includes fitting the projections, and reading the story's own prompt."""
    posed = {
        story.id: prompts
        for story in load_stories("builtin", limit=n_swept + _TRAINING_STORIES).stories
        if (prompts := pose_story(client, story, rewrite_story(story), "completion"))
    }
    capture = partial(survey, client, meter=Meter(lambda _: None))
    # A study compiles each kernel once in many stories, so that stays out of the timings.
    capture(dict(list(posed.items())[-1:]))
    views, capture_seconds = timed(capture, posed)
    subjects = [Subject(s, posed[s][Version.FALSE_BELIEF][0], views[s]) for s in posed]
    layers = range(client.ready.model.n_layers)
    pairs = {layer: pairs_at(list(views.values()), layer) for layer in layers}
    folds = (np.arange(len(subjects)) >= n_swept).astype(int)

    def sweep(subject: Subject, held_out: HeldOut) -> tuple[list[Variant], Scores]:
        variants = Design().grid(subject, held_out, layers)
        return variants, score(client, subject, variants)

    sweep(subjects[-1], HeldOut(pairs, folds, fold=0, seed=0))
    held_out, swept = HeldOut(pairs, folds, fold=0, seed=0), []
    for subject in subjects[:n_swept]:
        (variants, scores), seconds = timed(sweep, subject, held_out)
        swept.append(Swept(subject, variants, scores, seconds))
    return Trial(list(posed.values()), subjects, capture_seconds, swept)


def sweep_figures(client: Client, trial: Trial, slider_layer: int) -> Iterator[Figure]:
    slowly = partial(score, client, plain=True)
    slowly(trial.subjects[-1], trial.swept[0].variants[:1])
    passes, slides, differences = [], [], []
    for one in trial.swept:
        sample = np.linspace(0, len(one.variants) - 1, _PLAIN_SAMPLE).astype(int)
        plain, seconds = timed(slowly, one.subject, [one.variants[i] for i in sample])
        passes.append(seconds / (_PLAIN_SAMPLE + 1))  # the unedited prompt takes a pass too
        differences.append(np.abs(plain.after.answers - one.scores.after.answers[sample]).max())
        for variant in [v for v in one.variants if v.layer == slider_layer][:9]:
            slides.append(timed(score, client, one.subject, [variant])[1])

    row_flops, n_layers = in_worker(client, "in_worker:row_flops"), client.ready.model.n_layers
    flops = sum(_flops(one, n_layers, *row_flops) for one in trial.swept)
    pace = flops / sum(one.seconds for one in trial.swept)
    peak = in_worker(client, "in_worker:peak_flops")
    per_second, full_pass, slide = trial.edits_per_second, mean(passes), median(slides)
    tolerance = TOLERANCE if client.ready.model.dtype == "float32" else None
    yield Figure("sweep_per_second", "Sweep: edits a second", per_second)
    yield Figure("plain_per_second", "  with one hooked pass for each", 1 / full_pass)
    yield Figure("sweep_vs_plain", "  times as fast as that", per_second * full_pass, 300)
    yield Figure(
        "largest_difference",
        "  largest difference from it, in log-probability",
        float(max(differences)),
        at_most=tolerance,
    )
    yield Figure("peak_gflops", "  the matrix-product peak, in GFLOP/s", peak / 1e9)
    yield Figure("sweep_share_of_peak", "  the sweep's share of that", pace / peak, 0.75)
    yield Figure("slider_seconds", f"One edit at layer {slider_layer}: seconds", slide)
    yield Figure("slider_vs_full_pass", "  times as fast as a full pass", full_pass / slide)
    stories = len(trial.subjects) / trial.capture_seconds
    yield Figure("capture_per_second", "Capture: stories a second", stories)


def story_pass(client: Client) -> Figure:
    """Of the stories that `tuning.py` opens, with no edit and nothing kept."""
    seconds = []
    for story in load_stories("builtin", limit=NEW_STORIES).stories:
        prompt = pose_somehow(client, story, None, "completion")[Version.FALSE_BELIEF][0]
        seconds.append(one_pass(client, prompt.ids))
    return Figure("story_pass_seconds", "One plain pass over a story: seconds", median(seconds))


def _flops(swept: Swept, n_layers: int, block_flops: int, head_flops: int) -> int:
    """Of the products with weights that a sweep can't do without."""
    blocks = sum(n_layers - 1 - variant.layer for variant in swept.variants)
    blocks += n_layers * len(swept.subject.prompt.ids)
    return blocks * block_flops + len(swept.variants) * head_flops
