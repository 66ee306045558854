"""Putting stories to a model: their prompts, their answers, and the activations x, y and ỹ."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pandas as pd

from tomviz.belief.readouts import READOUTS, Letter
from tomviz.belief.result import LetterBias, Version
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story
from tomviz.belief.study.result import Study
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec, Prompt, Reading
from tomviz.errors import TomvizError
from tomviz.store.files import ESTIMATE
from tomviz.store.progress import Meter

N_FOLDS = 5

_OUTCOMES = ("share", "shift", "flipped", "p_noticed", "p_missed")  # an export adds these columns
_BIAS_SAMPLE = 24
_TOLERATED_BIAS = 0.25
_TOKENS_PER_VERSION = 75  # with shared prefixes counted once; used only to estimate time left

Key = TypeVar("Key")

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
        {version: _average([readings[p] for p in orders]) for version, orders in posed.items()}
        for posed in stories
    ]


def survey(client: Client, posed: Mapping[Key, Posed], meter: Meter) -> dict[Key, Views]:
    """Each story's views. A resumed job gets the finished ones from the activation cache."""
    views: list[Views] = []
    for batch in client.map(partial(view_stories, client), batches(list(posed.values()))):
        views += batch
        cost = reading_cost(sum(map(len, batch)))
        meter.advance(f"Reading story {len(views)} of {len(posed)}", cost)
    return dict(zip(posed, views, strict=True))


def measure_letter_bias(client: Client, stories: Sequence[Story], meter: Meter) -> LetterBias:
    """Ask some false-belief stories with their choices in both orders, and compare the letters."""

    def read(batch: Sequence[Story]) -> list[np.ndarray]:
        vignettes = (replace(story.false_belief, others=()) for story in batch)
        questions = (way for vignette in vignettes for way in Letter().questions(vignette))
        readings = client.capture(filter(None, client.encode(questions)))
        return [reading.next_tokens.answers[0] for reading in readings]

    logprobs: list[np.ndarray] = []
    for batch in client.map(read, batches(stories[:_BIAS_SAMPLE])):
        logprobs += batch
        meter.advance("Measuring the letter bias", reading_cost(len(batch)))
    answers = np.reshape(logprobs, (-1, 2, 2))
    as_b, as_a = (answers[..., 1] > answers[..., 0]).T  # right, when the right letter is b, or a
    return LetterBias(len(answers), int(np.sum(as_b != as_a)), int(np.sum(as_b & ~as_a)))


def suitable_readout(bias: LetterBias | None, model: ModelSpec, stories: Iterable[Story]) -> str:
    """The paper's letter readout, unless the model was taught otherwise or ignores the choices."""
    if model.adapter:
        return "answers"
    if bias and bias.n and bias.same_letter / bias.n <= _TOLERATED_BIAS:
        return "letter"
    is_plain = all(story.has_both_endings and not story.other_answers for story in stories)
    return "completion" if is_plain else "answers"


def reading_cost(n_versions: int) -> float:
    return n_versions * _TOKENS_PER_VERSION


def bias_cost(stories: Sequence[Story]) -> float:
    return reading_cost(2 * len(stories[:_BIAS_SAMPLE]))


def batches(items: Sequence[Key], size: int = 3) -> list[Sequence[Key]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def assign_folds(n_stories: int, seed: int) -> np.ndarray:
    """Deal each run of five stories to the five folds.

    A story's fold depends on its place in the set alone, not on the model or on `--limit`.
    """
    rng = np.random.default_rng(seed)
    runs = [rng.permutation(N_FOLDS) for _ in range(-(-n_stories // N_FOLDS))]
    return np.concatenate(runs)[:n_stories]


def with_own_columns(table: pd.DataFrame, stories: Sequence[Story]) -> pd.DataFrame:
    """The user's own columns come last. One whose name a result uses gets "own_" before it."""
    own = pd.DataFrame([dict(story.own_columns) for story in stories], [s.id for s in stories])
    taken = {*table, *ESTIMATE, *Study.tables["edits"], *_OUTCOMES}
    own.columns = pd.Index([f"own_{name}" if name in taken else name for name in own], str)
    return table.join(own.fillna("").astype(str), "story")


def _average(readings: Sequence[Reading]) -> View:
    answers = [reading.next_tokens.answers[0] for reading in readings]
    residuals = np.mean([reading.residuals for reading in readings], axis=0)
    noticed, missed, *others = np.exp(answers).mean(axis=0).tolist()
    return View(residuals, (noticed, missed, *sorted(others)[-1:]))
