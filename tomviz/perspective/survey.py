"""Putting a whole set of stories to a model, a few at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.study import LetterBias, Pairs, Status, Version
from tomviz.artifacts.progress import Meter
from tomviz.data.stories import Story
from tomviz.perspective.views import Posed, View, measure_letter_bias, view_stories
from tomviz.runtime.client import Client

_BIAS_SAMPLE = 24
_BATCH = 3
_TOKENS_PER_VERSION = 75  # with shared prefixes counted once; used only to estimate time left

Views = Mapping[Version, View]
Key = TypeVar("Key")


def reading_cost(n_versions: int) -> float:
    return n_versions * _TOKENS_PER_VERSION


def bias_cost(stories: Sequence[Story]) -> float:
    return reading_cost(2 * len(stories[:_BIAS_SAMPLE]))


def survey_letter_bias(client: Client, stories: Sequence[Story], meter: Meter) -> LetterBias:
    batches, counts = _batches(stories[:_BIAS_SAMPLE]), []
    biases = client.map(partial(measure_letter_bias, client), batches)
    for batch, bias in zip(batches, biases, strict=True):
        counts.append(astuple(bias))
        meter.advance("Measuring the letter bias", reading_cost(2 * len(batch)))
    return LetterBias(*np.sum(counts, axis=0).tolist())


def survey(client: Client, posed: Mapping[Key, Posed], meter: Meter) -> dict[Key, Views]:
    """Each story's views. A resumed job gets the finished ones from the activation cache."""
    views: list[Views] = []
    for batch in client.map(partial(view_stories, client), _batches(list(posed.values()))):
        views += batch
        cost = reading_cost(sum(map(len, batch)))
        meter.advance(f"Reading story {len(views)} of {len(posed)}", cost)
    return dict(zip(posed, views, strict=True))


def _batches(items: Sequence[Key]) -> list[Sequence[Key]]:
    return [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]


def answer_table(stories: Sequence[Story], views: Mapping[str, Views]) -> pd.DataFrame:
    """Each story's status, and both answers' probabilities in each of its versions."""
    rows = []
    for story in stories:
        row: dict[str, object] = {"story": story.id, "status": str(Status.UNREADABLE)}
        for version, view in views.get(story.id, {}).items():
            row |= {f"{version}_p_noticed": view.p_noticed, f"{version}_p_missed": view.p_missed}
            if version is Version.FALSE_BELIEF:
                row["status"] = str(
                    Status.KEPT if version.is_right(view.p_noticed, view.p_missed) else Status.WRONG
                )
        rows.append(row)
    return pd.DataFrame(rows)


def pairs_at(views: Sequence[Views], layer: int) -> Pairs:
    x, y = (
        np.stack([story[version].residuals[layer] for story in views])
        for version in (Version.FALSE_BELIEF, Version.PPT_FALSE_BELIEF)
    )
    return Pairs(x, y)
