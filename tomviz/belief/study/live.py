"""Editing one story live, with the projections that a finished study held it out from."""

import threading
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.belief.readouts import answer_labels
from tomviz.belief.result import Version
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.belief.study.estimates import headline, with_outcomes
from tomviz.belief.study.interventions import installed_effects
from tomviz.belief.study.material import current_rewrite, rewrites_of, stories_of
from tomviz.belief.study.projection import NO_FOLD, HeldOut
from tomviz.belief.study.result import (
    FALSE_BELIEF,
    NET,
    OTHER_STORY,
    TRUE_BELIEF,
    Effect,
    Pairs,
    Study,
)
from tomviz.belief.study.sweep import PAIRED, Subject, pairs_at, score, tabulate, variants_of
from tomviz.belief.survey import (
    Answers,
    Posed,
    answers_of,
    pose_somehow,
    reading_cost,
    survey,
    view_stories,
)
from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import Priority, Prompt
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.progress import Meter, Watch

_TOP_K = 5
_PAUSE_SECONDS = 0.3  # for the page to finish drawing first

Row = Mapping[Hashable, Any]


@dataclass(frozen=True, eq=False)
class EditedStory:
    """`rows` has the columns of a study's `edits` table, with their outcomes.

    `labels` names the two answers: (if noticed, if missed).
    """

    labels: tuple[str, str]
    rows: pd.DataFrame


@dataclass(frozen=True, eq=False)
class FlipMap(EditedStory):
    """One story at several layers, with the paper's edit and its control."""

    answers: Answers


@dataclass(frozen=True, eq=False)
class Curve(EditedStory):
    """One story at one layer, over α, with the paper's edit, its control and each reference.

    Each row also has `top`: the likeliest next tokens as (text, probability). `unedited` is such a
    row for no edit at all.
    """

    prompt: Prompt
    effects: tuple[Effect, ...]
    unedited: Row

    def at(self, alpha: float) -> dict[str, Row]:
        """The rows at one α, by edit."""
        return self._by_alpha[alpha]

    @cached_property
    def _by_alpha(self) -> dict[float, dict[str, Row]]:
        rows: dict[float, dict[str, Row]] = {}
        for row in self.rows.to_dict("records"):
            rows.setdefault(row["alpha"], {})[row["edit"]] = row
        return rows


def slider_alphas(study: Study, kind: str) -> list[float]:
    """The study's grid, with a stop halfway between each two points."""
    grid = np.array(study.manifest.alphas[kind])
    between = (float(f"{alpha:.2g}") for alpha in np.sqrt(grid[1:] * grid[:-1]))
    return sorted({*grid.tolist(), *between})


def checked_setting(
    study: Study, kind: str, layer: int | None, alpha: float | None
) -> tuple[int, float]:
    """A layer and an α that a person gave. What they left out is the headline's."""
    head = headline(study, kind)
    if layer is not None and layer not in study.manifest.layers:
        raise TomvizError(f"{study.id} has no layer {layer}, only {study.manifest.layers}.")
    if alpha is not None and not 0 < alpha < np.inf:
        raise TomvizError(f"α must be a number above 0, not {alpha:g}.")
    return head.layer if layer is None else layer, alpha or head.alpha


def mapped_layers(study: Study) -> tuple[int, ...]:
    """Those that the result has activations for, or else all."""
    return study.stored_layers or study.manifest.layers


def ready_layers(study: Study, model: ModelInfo) -> tuple[int, ...]:
    """Those whose training pairs need no capturing. Another precision only rounds them."""
    own = study.manifest.model
    return study.stored_layers if replace(model, dtype=own.dtype) == own else ()


def training_pairs(study: Study, worker: Worker, layer: int, watch: Watch) -> Pairs:
    """The kept stories' x and y: the result's, if it has this layer's from these very weights.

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
    for story in study.kept["story"]:
        prompts = pose_somehow(client, stories[story], rewrites[story], study.manifest.readout)
        posed[story] = {version: prompts[version] for version in PAIRED}
    meter = Meter(watch)
    meter.expect(reading_cost(len(PAIRED) * len(posed)))
    return pairs_at(list(survey(client, posed, meter).values()), layer)


def answers_to(study: Study, client: Client, story: Story) -> Answers:
    """Each version's, asked as the study asked its own stories."""
    return answers_of(view_stories(client, [_posed(study, client, story)])[0])


def unedited_share(study: Study, client: Client, story: Story) -> float:
    """Of the answer if noticed. It takes one pass, on which the story's edits then build."""
    prompt = _posed(study, client, story)[Version.FALSE_BELIEF][0]
    noticed, missed, *_ = client.capture([prompt], [prompt])[0].next_tokens.answers[0]
    return float(expit(noticed - missed))


def edit_curve(
    study: Study,
    client: Client,
    story: Story,
    kind: str,
    layer: int,
    pairs: Pairs,
    alphas: list[float],
) -> Curve:
    """Every installed intervention that `pairs` allow, at every α, in one pass of the model."""
    subject, held_out = _prepare(study, client, story, {layer: pairs})
    effects = [e for e in installed_effects() if e != OTHER_STORY or pairs.y_true is not None]
    variants = variants_of(subject, held_out, effects, kind, layer, alphas)
    variants.append(variants[0]._replace(alpha=np.inf, delta=np.zeros_like(variants[0].delta)))

    scores = score(client, subject, variants, top_k=_TOP_K)
    ids, probabilities = scores.after.top_ids, np.exp(scores.after.top_logprobs)
    text = dict(zip(np.unique(ids), client.decode(np.unique(ids)), strict=True))
    top = [
        [(text[token], float(p)) for token, p in zip(*row, strict=True)]
        for row in zip(ids, probabilities, strict=True)
    ]
    rows = with_outcomes(tabulate(subject, variants, scores)).assign(top=top)
    labels, unedited = answer_labels(story.false_belief), rows.iloc[-1].to_dict()
    shown = (TRUE_BELIEF, FALSE_BELIEF, *effects[1:])
    return Curve(labels, rows.iloc[:-1], subject.prompt, shown, unedited)


def flip_map(
    study: Study, client: Client, story: Story, kind: str, pairs: Mapping[int, Pairs]
) -> FlipMap:
    """The paper's edit and its control at every α, and at each layer that `pairs` has."""
    answers = answers_to(study, client, story)
    subject, held_out = _prepare(study, client, story, pairs)
    at = partial(variants_of, subject, held_out, [NET], kind)
    variants = [variant for layer in pairs for variant in at(layer, study.manifest.alphas[kind])]
    rows = tabulate(subject, variants, score(client, subject, variants))
    return FlipMap(answer_labels(story.false_belief), with_outcomes(rows), answers)


class Curves:
    """One story's curve at every layer, worked out before the slider gets there."""

    def __init__(self, study: Study, story: Story, kind: str, alphas: list[float]) -> None:
        self.study, self.story, self._kind, self.alphas = study, story, kind, alphas
        self._curves: dict[int, Curve] = {}
        self._in_view: int | None = None
        self._timer: threading.Timer | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._timer and self._timer.is_alive())

    @property
    def is_empty(self) -> bool:
        return not self._curves

    def ready(self, layer: int) -> Curve | None:
        return self._curves.get(layer)

    def compute(self, client: Client, layer: int, pairs: Pairs) -> Curve:
        curve = edit_curve(self.study, client, self.story, self._kind, layer, pairs, self.alphas)
        self._curves[layer] = curve
        return curve

    def look_ahead(self, worker: Worker, layer: int) -> None:
        """Compute the other layers that need no capturing, the nearest first."""
        if layer == self._in_view:
            return
        self._in_view = layer
        wanted = set(ready_layers(self.study, worker.wait().model)) - self._curves.keys()
        if wanted:
            client = Client(worker, Priority.BACKGROUND, partial(self._stop_unless, layer))
            nearest = sorted(wanted, key=lambda own: abs(own - layer))
            self._timer = threading.Timer(_PAUSE_SECONDS, self._compute_all, [client, nearest])
            self._timer.daemon = True
            self._timer.start()

    def stop(self) -> None:
        self._in_view = None

    def _compute_all(self, client: Client, layers: list[int]) -> None:
        with suppress(TomvizError):  # the page will meet it too, if the slider gets there
            for layer in layers:
                if not self.ready(layer) and (pairs := self.study.pairs(layer)):
                    self.compute(client, layer, pairs)

    def _stop_unless(self, layer: int) -> None:
        if layer != self._in_view:
            raise TomvizError("The slider has moved on.")


def _prepare(
    study: Study, client: Client, story: Story, pairs: Mapping[int, Pairs]
) -> tuple[Subject, HeldOut]:
    """Any story, asked as the study asked its own, and projections that never saw it."""
    every = _posed(study, client, story)
    posed = {version: every[version] for version in PAIRED}
    subject = Subject(story.id, posed[Version.FALSE_BELIEF][0], view_stories(client, [posed])[0])
    folds = study.kept["fold"].to_numpy()
    return subject, HeldOut(pairs, folds, _fold_of(study, story), study.manifest.seed)


def _posed(study: Study, client: Client, story: Story) -> Posed:
    require_both_endings(story)
    return pose_somehow(client, story, current_rewrite(story, study), study.manifest.readout)


def _fold_of(study: Study, story: Story) -> int:
    """A story of the study's own is held out here too, under whatever id it comes."""
    with suppress(TomvizError):
        stories = stories_of(study)
        for name in (story.id, *stories):
            if stories.get(name) == replace(story, id=name):
                return int(study.stories.set_index("story")["fold"][name])
    return NO_FOLD
