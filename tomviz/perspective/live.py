"""Editing one story live, with the projections that a finished study held it out from."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.study import Pairs, ProjectionKind, Study, Version
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Watch
from tomviz.backends.protocol import Priority, Prompt
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective import intervention, survey
from tomviz.perspective.effects import with_outcomes
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.intervention import Subject
from tomviz.perspective.material import current_rewrite, rewrites_of, stories_of
from tomviz.perspective.readout import endings
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.views import Posed, pose_story, view_stories
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker

_TOP_K = 5

Row = Mapping[Hashable, Any]


@dataclass(frozen=True, eq=False)
class Curve:
    """One story at one layer, over α.

    `rows` has the columns of a study's `edits` with their outcomes, and `top`: the likeliest next
    tokens as (text, probability). `unedited` is such a row for no edit at all. `labels` names
    the answers, and `answers` has each version's probabilities: (if noticed, if missed).
    """

    prompt: Prompt
    labels: tuple[str, str]
    answers: Mapping[Version, tuple[float, float]]
    unedited: Row
    rows: pd.DataFrame

    def at(self, alpha: float) -> dict[str, Row]:
        """The rows at one α, by edit."""
        return {row["edit"]: row for row in self._records if row["alpha"] == alpha}

    @cached_property
    def _records(self) -> list[dict[Hashable, Any]]:
        return self.rows.to_dict("records")


def slider_alphas(study: Study, kind: ProjectionKind) -> list[float]:
    """The study's grid, with a stop halfway between each two points."""
    grid = np.array(study.manifest.alphas[kind])
    between = (float(f"{alpha:.2g}") for alpha in np.sqrt(grid[1:] * grid[:-1]))
    return sorted({*grid.tolist(), *between})


def ready_layers(study: Study, model: ModelInfo) -> tuple[int, ...]:
    """Those whose training pairs need no capturing."""
    return study.stored_layers if model == study.manifest.model else ()


def training_pairs(study: Study, worker: Worker, layer: int, watch: Watch) -> Pairs:
    """The kept stories' x and y: the bundle's, if it has this layer's from these very weights.

    Otherwise they are captured, after which the cache has them for every layer.
    """
    if layer in ready_layers(study, worker.wait().model) and (stored := study.pairs(layer)):
        return stored
    stories, rewrites = stories_of(study), rewrites_of(study)
    if not rewrites:
        raise TomvizError(
            f"Layer {layer} needs the rewrites that this study used, which aren't on this "
            f"machine. Run it again with `{study.manifest.command}`."
        )
    client, posed = Client(worker, Priority.BACKGROUND), {}
    wanted = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF)
    for story in study.kept["story"]:
        prompts = _pose(study, client, stories[story], rewrites[story])
        posed[story] = {version: prompts[version] for version in wanted}
    meter = Meter(watch)
    meter.expect(survey.reading_cost(len(wanted) * len(posed)))
    return survey.pairs_at(list(survey.survey(client, posed, meter).values()), layer)


def trace(
    study: Study,
    client: Client,
    story: Story,
    kind: ProjectionKind,
    layer: int,
    pairs: Pairs,
    alphas: list[float],
) -> Curve:
    """Every edit and reference at every α, in a single pass of the model."""
    seed, subject = study.manifest.seed, subject_of(study, client, story)
    fold = int(study.stories.set_index("story")["fold"][subject.id])
    held_out = HeldOut({layer: pairs}, study.kept["fold"].to_numpy(), fold, seed)
    variants = intervention.paper_edits(subject, held_out, kind, layer, alphas)
    for alpha in alphas:
        variants += intervention.reference_edits(subject, held_out, kind, layer, alpha, seed)
    variants.append(variants[0]._replace(alpha=np.inf, delta=np.zeros_like(variants[0].delta)))

    scores = intervention.score(client, subject, variants, top_k=_TOP_K)
    ids, probabilities = scores.after.top_ids, np.exp(scores.after.top_logprobs)
    text = dict(zip(np.unique(ids), client.decode(np.unique(ids)), strict=True))
    top = [
        [(text[token], float(p)) for token, p in zip(*row, strict=True)]
        for row in zip(ids, probabilities, strict=True)
    ]
    rows = with_outcomes(intervention.tabulate(subject, variants, scores)).assign(top=top)
    labels = endings(story.false_belief)
    return Curve(subject.prompt, labels, subject.answers, rows.iloc[-1].to_dict(), rows.iloc[:-1])


def subject_of(study: Study, client: Client, story: Story) -> Subject:
    """Any story, with its current rewrite, asked as the study asked its own."""
    posed = _pose(study, client, story, current_rewrite(story, study))
    return Subject(story.id, posed[Version.FALSE_BELIEF][0], view_stories(client, [posed])[0])


def _pose(study: Study, client: Client, story: Story, rewrite: Rewrite) -> Posed:
    if posed := pose_story(client, story, rewrite, study.manifest.readout):
        return posed
    raise TomvizError(
        f"No single token tells the two answers of {story.id} apart in all four versions, so the "
        "model's answer can't be read. Use answers that differ in one word, and check the rewrite."
    )
