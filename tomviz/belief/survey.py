"""Putting a whole set of stories to a model, a few at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from tomviz.belief.readouts import Letter
from tomviz.belief.stories.story import Story
from tomviz.belief.study.result import LetterBias, Pairs, Status, Study, Version, answer_columns
from tomviz.belief.views import Posed, Views, view_stories
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.store.files import ESTIMATE
from tomviz.store.progress import Meter

PAIRED = (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF, Version.PPT_TRUE_BELIEF)
"""The versions that give x, y and ỹ."""

_EXPORTED = (
    *ESTIMATE,
    *Study.tables["edits"],
    "share",
    "shift",
    "flipped",
    "p_noticed",
    "p_missed",
)
_BIAS_SAMPLE = 24
_TOLERATED_BIAS = 0.25
_TOKENS_PER_VERSION = 75  # with shared prefixes counted once; used only to estimate time left

Key = TypeVar("Key")


def reading_cost(n_versions: int) -> float:
    return n_versions * _TOKENS_PER_VERSION


def bias_cost(stories: Sequence[Story]) -> float:
    return reading_cost(2 * len(stories[:_BIAS_SAMPLE]))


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


def survey(client: Client, posed: Mapping[Key, Posed], meter: Meter) -> dict[Key, Views]:
    """Each story's views. A resumed job gets the finished ones from the activation cache."""
    views: list[Views] = []
    for batch in client.map(partial(view_stories, client), batches(list(posed.values()))):
        views += batch
        cost = reading_cost(sum(map(len, batch)))
        meter.advance(f"Reading story {len(views)} of {len(posed)}", cost)
    return dict(zip(posed, views, strict=True))


def batches(items: Sequence[Key], size: int = 3) -> list[Sequence[Key]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def answer_table(stories: Sequence[Story], views: Mapping[str, Views]) -> pd.DataFrame:
    """Each story's status, and its answers' probabilities in each of its versions."""
    rows = []
    for story in stories:
        row: dict[str, object] = {"story": story.id, "status": str(Status.UNREADABLE)}
        for version, view in views.get(story.id, {}).items():
            named = zip(("noticed", "missed", "other"), view.chances, strict=False)
            row |= {f"{version}_p_{answer}": chance for answer, chance in named}
            if version is Version.FALSE_BELIEF:
                row["status"] = str(
                    Status.KEPT if version.is_right(*view.chances) else Status.WRONG
                )
        rows.append(row)
    table, endings = pd.DataFrame(rows), answer_columns(Version.FALSE_BELIEF, Version.TRUE_BELIEF)
    return table.assign(**{column: np.nan for column in endings if column not in table})


def with_own_columns(table: pd.DataFrame, stories: Sequence[Story]) -> pd.DataFrame:
    """The user's own columns come last. One whose name a result uses gets "own_" before it."""
    own = pd.DataFrame([dict(story.own_columns) for story in stories], [s.id for s in stories])
    taken = {*table, *_EXPORTED}
    own.columns = pd.Index([f"own_{name}" if name in taken else name for name in own], str)
    return table.join(own.fillna("").astype(str), "story")


def pairs_at(views: Sequence[Views], layer: int) -> Pairs:
    return Pairs(*(np.stack([own[v].residuals[layer] for own in views]) for v in PAIRED))
