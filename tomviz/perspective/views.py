"""Putting a story's four versions to a model: its answers, and x, y and ỹ."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from tomviz.artifacts.kinds.study import LetterBias, Version
from tomviz.backends.protocol import Prompt, Reading
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective.readouts import READOUTS
from tomviz.perspective.rewrite import Rewrite
from tomviz.runtime.client import Client

Posed = Mapping[Version, Sequence[Prompt]]
"""Each version's prompts: one, or one for each order of the choices."""

Answers = Mapping[Version, tuple[float, float]]
"""Each version's probabilities of (the answer if noticed, the answer if missed)."""

_TOLERATED_BIAS = 0.25


@dataclass(frozen=True)
class View:
    """One version's residuals, [layers, width], and the probability of each answer."""

    residuals: np.ndarray
    p_noticed: float
    p_missed: float


Views = Mapping[Version, View]


def answers_of(views: Views) -> Answers:
    return {version: (view.p_noticed, view.p_missed) for version, view in views.items()}


def pose_story(client: Client, story: Story, rewrite: Rewrite | None, readout: str) -> Posed | None:
    """The story's prompts, or None if the readout can't tell its answers apart in each version."""
    if readout not in READOUTS:
        raise TomvizError(
            f"Asking the model needs the {readout} readout, which a plugin added. List that "
            "plugin's file in TOMVIZ_PLUGINS."
        )
    vignettes = {Version.FALSE_BELIEF: story.false_belief, Version.TRUE_BELIEF: story.true_belief}
    if rewrite:
        vignettes[Version.PPT_FALSE_BELIEF] = rewrite.false_belief
        vignettes[Version.PPT_TRUE_BELIEF] = rewrite.true_belief
    asked = {}
    for version, vignette in vignettes.items():
        if not (ways := READOUTS[readout].questions(vignette)):
            return None
        # A rewrite is averaged over the orders of its choices, so that its view holds no letter.
        drawn = ways[zlib.crc32(story.setup.encode()) % len(ways)]
        asked[version] = ways if version.is_rewritten else [drawn]
    encoded = client.encode(chain(*asked.values()))
    if None in encoded:
        return None
    prompts = filter(None, encoded)
    posed = {version: list(islice(prompts, len(ways))) for version, ways in asked.items()}
    return posed if READOUTS[readout].can_compare([own[0] for own in posed.values()]) else None


def view_stories(client: Client, stories: Sequence[Posed]) -> list[Views]:
    """Capture the stories together, so that the prefixes they share are computed once."""
    prompts = [prompt for posed in stories for orders in posed.values() for prompt in orders]
    to_edit = [
        posed[Version.FALSE_BELIEF][0] for posed in stories if Version.PPT_TRUE_BELIEF in posed
    ]
    readings = dict(zip(prompts, client.capture(prompts, to_edit), strict=True))
    return [
        {version: _average(readings[p] for p in orders) for version, orders in posed.items()}
        for posed in stories
    ]


def _average(readings: Iterable[Reading]) -> View:
    residuals, answers = zip(
        *((r.residuals, r.next_tokens.answers[0]) for r in readings), strict=True
    )
    return View(np.mean(residuals, axis=0), *np.exp(answers).mean(axis=0).tolist())


def suitable_readout(bias: LetterBias) -> str:
    """The paper's letter readout, unless the model's letter ignores the choices."""
    return "letter" if bias.n and bias.same_letter / bias.n <= _TOLERATED_BIAS else "completion"
