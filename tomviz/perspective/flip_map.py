"""Editing any one story at every layer and α, with a finished study's projections."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from tomviz.artifacts.kinds.study import Pairs, ProjectionKind, Study, Version
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective import intervention
from tomviz.perspective.effects import with_outcomes
from tomviz.perspective.folds import NO_FOLD, HeldOut
from tomviz.perspective.live import subject_of
from tomviz.perspective.material import stories_of
from tomviz.perspective.readout import endings
from tomviz.runtime.client import Client


@dataclass(frozen=True, eq=False)
class FlipMap:
    """`rows` is like a study's `edits` with their outcomes, for the edit and its control.

    `labels`, and each of `answers`, are (if noticed, if missed).
    """

    labels: tuple[str, str]
    answers: Mapping[Version, tuple[float, float]]
    rows: pd.DataFrame


def flip_map(
    study: Study, client: Client, story: Story, kind: ProjectionKind, pairs: Mapping[int, Pairs]
) -> FlipMap:
    subject, alphas = subject_of(study, client, story), study.manifest.alphas[kind]
    folds = study.kept["fold"].to_numpy()
    held_out = HeldOut(pairs, folds, _fold_of(study, story), study.manifest.seed)
    variants = [
        variant
        for layer in pairs
        for variant in intervention.paper_edits(subject, held_out, kind, layer, alphas)
    ]
    rows = intervention.tabulate(subject, variants, intervention.score(client, subject, variants))
    return FlipMap(endings(story.false_belief), subject.answers, with_outcomes(rows))


def mapped_layers(study: Study) -> tuple[int, ...]:
    """Those that the bundle has activations for, or else all."""
    return study.stored_layers or study.manifest.layers


def _fold_of(study: Study, story: Story) -> int:
    """A story of the study's own is held out here too, under whatever id it comes."""
    with suppress(TomvizError):
        for name, own in stories_of(study).items():
            if own == replace(story, id=name):
                return int(study.stories.set_index("story")["fold"][name])
    return NO_FOLD
