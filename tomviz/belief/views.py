"""Putting a story's four versions to a model: its answers, and x, y and ỹ."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from tomviz.belief.readouts import READOUTS
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story
from tomviz.belief.study.result import Version
from tomviz.engine.client import Client
from tomviz.engine.protocol import Prompt, Reading
from tomviz.errors import TomvizError

Posed = Mapping[Version, Sequence[Prompt]]
"""Each version's prompts: one, or one for each order of the choices."""

Answers = Mapping[Version, tuple[float, ...]]
"""Each version's probabilities: of the answer if noticed, if missed, and any other's best."""


@dataclass(frozen=True)
class View:
    """One version's residuals, [layers, width], and its Answers."""

    residuals: np.ndarray
    chances: tuple[float, ...]


Views = Mapping[Version, View]


def answers_of(views: Views) -> Answers:
    return {version: view.chances for version, view in views.items()}


def pose_story(client: Client, story: Story, rewrite: Rewrite | None, readout: str) -> Posed | None:
    """The story's prompts, or None if the readout can't tell its answers apart in each version."""
    if readout not in READOUTS:
        raise TomvizError(
            f"Asking the model needs the {readout} readout, which a plugin added. List that "
            "plugin's file in TOMVIZ_PLUGINS."
        )
    vignettes = {Version.FALSE_BELIEF: story.false_belief}
    if story.has_both_endings:
        vignettes[Version.TRUE_BELIEF] = story.true_belief
    if rewrite and story.has_both_endings:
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


def pose_somehow(client: Client, story: Story, rewrite: Rewrite | None, readout: str) -> Posed:
    """By that readout, or where it can't read the story, by its whole answers."""
    posed = pose_story(client, story, rewrite, readout)
    posed = posed or pose_story(client, story, rewrite, "answers")
    assert posed
    return posed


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
    noticed, missed, *others = np.exp(answers).mean(axis=0).tolist()
    return View(np.mean(residuals, axis=0), (noticed, missed, *sorted(others)[-1:]))
