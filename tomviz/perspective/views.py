"""Putting a story's four versions to a model: its answers, and x, y and ỹ."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tomviz.artifacts.kinds.study import LetterBias, Readout, Version
from tomviz.backends.protocol import Prompt, Reading
from tomviz.data.stories import Story, Task
from tomviz.perspective.readout import parts_on_meaning, pose
from tomviz.perspective.rewrite import Rewrite
from tomviz.runtime.client import Client

Posed = Mapping[Version, Sequence[Prompt]]
"""Each version's prompts: one, or one for each order of the choices."""

_TOLERATED_BIAS = 0.25


@dataclass(frozen=True)
class View:
    """One version's residuals, [layers, width], and the probability of each answer."""

    residuals: np.ndarray
    p_noticed: float
    p_missed: float


def tasks_of(story: Story, rewrite: Rewrite | None = None) -> dict[Version, Task]:
    tasks = {Version.FALSE_BELIEF: story.false_belief, Version.TRUE_BELIEF: story.true_belief}
    if rewrite:
        tasks[Version.PPT_FALSE_BELIEF] = rewrite.false_belief
        tasks[Version.PPT_TRUE_BELIEF] = rewrite.true_belief
    return tasks


def pose_story(
    client: Client, story: Story, rewrite: Rewrite | None, readout: Readout
) -> Posed | None:
    """The story's prompts, or None when one token can't tell its answers apart in every version."""
    tasks = tasks_of(story, rewrite)
    if readout is Readout.COMPLETION and not all(map(parts_on_meaning, tasks.values())):
        return None
    asked = [(version, order) for version in tasks for order in _orders(story, version, readout)]
    encoded = client.encode(pose(tasks[version], readout, order) for version, order in asked)
    posed: dict[Version, list[Prompt]] = {version: [] for version in tasks}
    for (version, _), prompt in zip(asked, encoded, strict=True):
        if prompt is None:
            return None
        posed[version].append(prompt)
    compared = {prompts[0].answers for prompts in posed.values()}
    return posed if readout is Readout.LETTER or len(compared) == 1 else None


def view_stories(client: Client, stories: Sequence[Posed]) -> list[dict[Version, View]]:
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


def measure_letter_bias(client: Client, stories: Sequence[Story]) -> LetterBias:
    """Ask each false-belief story with its choices in both orders, and compare the letters."""
    questions = [
        pose(story.false_belief, Readout.LETTER, swapped)
        for story in stories
        for swapped in (False, True)
    ]
    readings = client.capture(prompt for prompt in client.encode(questions) if prompt)
    answers = np.array([reading.next_tokens.answers[0] for reading in readings]).reshape(-1, 2, 2)
    as_b, as_a = (answers[..., 1] > answers[..., 0]).T  # right, when the right letter is b, or a
    return LetterBias(len(answers), int(np.sum(as_b != as_a)), int(np.sum(as_b & ~as_a)))


def suitable_readout(bias: LetterBias) -> Readout:
    """The paper's letter readout, unless the model's letter ignores the choices."""
    is_fair = bias.n and bias.same_letter / bias.n <= _TOLERATED_BIAS
    return Readout.LETTER if is_fair else Readout.COMPLETION


def _orders(story: Story, version: Version, readout: Readout) -> tuple[bool, ...]:
    if readout is Readout.COMPLETION:
        return (False,)
    if version.is_rewritten:
        return (False, True)  # the average of both orders holds no letter
    return (zlib.crc32(story.setup.encode()) % 2 == 1,)


def _average(readings: Iterable[Reading]) -> View:
    residuals, answers = zip(
        *((r.residuals, r.next_tokens.answers[0]) for r in readings), strict=True
    )
    return View(np.mean(residuals, axis=0), *np.exp(answers).mean(axis=0).tolist())
