"""Editing one story live, with the projections that a finished study held it out from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tomviz.data.sources import load_stories
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective import intervention, survey
from tomviz.perspective.effects import with_outcomes
from tomviz.perspective.folds import HeldOut
from tomviz.perspective.intervention import Subject
from tomviz.perspective.readout import endings
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.views import Posed, pose_story, view_stories
from tomviz.results.jobs import Meter, Watch
from tomviz.results.study import Pairs, ProjectionKind, Study, Version
from tomviz.serving.client import Client, Worker
from tomviz.serving.protocol import Dtype, ModelSpec, Priority, Prompt

_TOP_K = 5


@dataclass(frozen=True, eq=False)
class Curve:
    """One story at one layer, over α.

    `rows` has the columns of a study's `edits` with their outcomes, and `top`: the likeliest next
    tokens as (text, probability). `unedited` is such a row for no edit at all. `labels` names
    the answers: (if noticed, if missed).
    """

    prompt: Prompt
    labels: tuple[str, str]
    unedited: pd.Series
    rows: pd.DataFrame

    def at(self, alpha: float) -> pd.DataFrame:
        """The rows at one α, indexed by edit."""
        return self.rows[self.rows["alpha"] == alpha].set_index("edit")


def model_of(study: Study) -> ModelSpec:
    return ModelSpec(study.manifest.model.name, Dtype(study.manifest.model.dtype))


def stories_of(study: Study) -> dict[str, Story]:
    """The study's text, which a bundle never holds, by id."""
    data = study.manifest.data
    stories = load_stories(data.source, data.condition, data.limit)
    if stories.checksum != data.checksum:
        raise TomvizError(
            f"The stories in {data.source} have changed since this study. Run it again with "
            f"`{study.manifest.command}`."
        )
    return {story.id: story for story in stories.stories}


def slider_alphas(study: Study, kind: ProjectionKind) -> list[float]:
    """The study's grid, with a stop halfway between each two points."""
    grid = np.array(study.manifest.alphas[kind])
    between = (float(f"{alpha:.2g}") for alpha in np.sqrt(grid[1:] * grid[:-1]))
    return sorted({*grid.tolist(), *between})


def stored_pairs(study: Study, worker: Worker, layer: int) -> Pairs | None:
    """The bundle's activations at `layer`, if it has them and they are from these very weights."""
    return study.pairs(layer) if worker.wait().model == study.manifest.model else None


def capture_pairs(study: Study, worker: Worker, layer: int, watch: Watch) -> Pairs:
    """Capture x and y for the kept stories. The cache then has them for every layer."""
    client, stories = Client(worker, Priority.BACKGROUND), stories_of(study)
    wanted = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF)
    posed = {}
    for story in study.kept["story"]:
        prompts = _pose(study, client, stories[story])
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
    seed, posed = study.manifest.seed, _pose(study, client, story)
    subject = Subject(story.id, posed[Version.FALSE_BELIEF][0], view_stories(client, [posed])[0])
    fold = int(study.stories.set_index("story")["fold"][subject.id])
    held_out = HeldOut({layer: pairs}, study.kept["fold"].to_numpy(), fold, seed)
    variants = intervention.paper_edits(subject, held_out, kind, layer, alphas)
    for alpha in alphas:
        variants += intervention.reference_edits(subject, held_out, kind, layer, alpha, seed)
    variants.append(variants[0]._replace(alpha=np.inf, delta=np.zeros_like(variants[0].delta)))

    scores = intervention.score(client, subject, variants, _TOP_K)
    ids, probabilities = scores.after.top_ids, np.exp(scores.after.top_logprobs)
    text = dict(zip(np.unique(ids), client.decode(np.unique(ids)), strict=True))
    top = [
        [(text[token], float(p)) for token, p in zip(*row, strict=True)]
        for row in zip(ids, probabilities, strict=True)
    ]
    rows = with_outcomes(intervention.tabulate(subject, variants, scores)).assign(top=top)
    return Curve(subject.prompt, endings(story.false_belief), rows.iloc[-1], rows.iloc[:-1])


def _pose(study: Study, client: Client, story: Story) -> Posed:
    rewrite = rewrite_story(story, study.manifest.service_model)
    if posed := pose_story(client, story, rewrite, study.manifest.readout):
        return posed
    raise TomvizError(
        f"No single token tells the two answers of {story.id} apart in all four versions, so the "
        "model's answer can't be read. Pick another story, or check this one's rewrite."
    )
