"""Accuracy alone, in every condition that a story set has, as one resumable job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from tomviz.belief import survey
from tomviz.belief.accuracy.result import AS_TOLD, ITEM, MARKS, RULES, Accuracy, AccuracyManifest
from tomviz.belief.accuracy.rules import choices_by_rule
from tomviz.belief.request import JobRequest
from tomviz.belief.result import Version
from tomviz.belief.stories.sources import load_conditions
from tomviz.belief.stories.story import Condition, Story, StorySet, Vignette
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import Prompt
from tomviz.engine.run import Run
from tomviz.engine.supervisor import Worker
from tomviz.storage import digest
from tomviz.store.progress import Watch

_CHARACTERS_A_BATCH = 3_600  # which about fill one pass of the packed path


@dataclass(frozen=True)
class AccuracyRequest(JobRequest):
    kind = Accuracy.kind


_Case = tuple[Condition, Story]


class _Item(NamedTuple):
    """`prompt` is None where the readout can't read it, and `right` indexes its answers."""

    key: tuple[str, str, str]
    vignette: Vignette
    prompt: Prompt | None
    right: int


def run_accuracy(request: AccuracyRequest, worker: Worker, watch: Watch | None = None) -> Accuracy:
    sets = load_conditions(request.stories, request.limit)
    request = replace(request, stories=sets[0].source)
    checksum = digest([story_set.checksum for story_set in sets])
    columns = [dict(story.own_columns) for story in sets[0].stories]
    inputs = [request.stories, checksum, columns, request.readout]
    measure = partial(_measure, request, sets, checksum)
    return request.produce(Accuracy, inputs, measure, worker, watch)


def _measure(request: AccuracyRequest, sets: Sequence[StorySet], checksum: str, run: Run) -> None:
    stories, readout, bias = sets[0].stories, request.readout, None
    cost = survey.reading_cost(len(sets) * sum(1 + one.has_both_endings for one in stories))
    if not (readout or request.model.adapter):
        run.meter.expect(survey.bias_cost(stories) + cost)
        bias = survey.measure_letter_bias(run.client, stories, run.meter)
    readout = readout or survey.suitable_readout(bias, request.model, stories)
    run.meter.expect(cost)
    manifest = AccuracyManifest(
        run.model, request.stories, request.limit, checksum, readout, request.command, bias
    )
    items = survey.with_own_columns(_read_all(run, sets, readout), stories)
    Accuracy(run.folder, manifest, items).save()


def _read_all(run: Run, sets: Sequence[StorySet], readout: str) -> pd.DataFrame:
    def read(batch: Sequence[_Case]) -> pd.DataFrame:
        key = [(condition, story.id) for condition, story in batch]
        return run.piece(key, partial(_read, run.client, batch, readout))

    # One story's conditions share most of their text, so they are read next to each other.
    cases = [
        (story_set.condition, story)
        for alike in zip_longest(*(story_set.stories for story_set in sets))
        for story_set, story in zip(sets, alike, strict=True)
        if story
    ]
    tables = []
    for table in run.client.map(read, _batches(cases)):
        tables.append(table)
        run.meter.advance("Reading the stories", survey.reading_cost(len(table)))
    by_condition = pd.concat(tables).groupby("condition", sort=False)
    return pd.concat([rows for _, rows in by_condition], ignore_index=True)


def _batches(cases: Sequence[_Case]) -> Iterator[list[_Case]]:
    """Neighbours with the same set-up stay in one batch, where it is computed once."""
    batch, size = list[_Case](), 0
    for setup, group in groupby(cases, lambda case: case[1].setup):
        alike = list(group)
        added = len(setup) + sum(_characters_after_setup(story) for _, story in alike)
        if batch and size + added > _CHARACTERS_A_BATCH:
            yield batch
            batch, size = [], 0
        batch, size = batch + alike, size + added
    yield batch


def _characters_after_setup(story: Story) -> int:
    told = story.false_belief
    one_ending = len(told.asked) - len(story.setup) + sum(map(len, told.choices))
    return one_ending * (1 + story.has_both_endings)


def _read(client: Client, cases: Sequence[_Case], readout: str) -> pd.DataFrame:
    items = [item for case in cases for item in _items(client, *case, readout)]
    inputs = [Input(own.ids, own.continuations) for item in items if (own := item.prompt)]
    client.ready.check_length("A story", max((len(one.ids) for one in inputs), default=0))
    outputs = iter(client.forward(Forward(inputs)))
    unread = [None] * len(MARKS)
    rows = [
        (*key, *(_marks(prompt, next(outputs).logprobs[0], right) if prompt else unread))
        for key, _, prompt, right in items
    ]
    table = pd.DataFrame(rows, columns=[*ITEM, *MARKS]).astype(MARKS)
    chosen = pd.DataFrame(choices_by_rule(item.vignette) for item in items)
    return table.join(chosen.eq([item.right for item in items], axis=0).rename(columns=RULES))


def _items(client: Client, condition: Condition, story: Story, readout: str) -> Iterator[_Item]:
    posed = survey.pose_story(client, story, None, readout)
    for version in (Version.FALSE_BELIEF, Version.TRUE_BELIEF)[: 1 + story.has_both_endings]:
        key = (str(condition), story.id, str(version) if story.has_both_endings else AS_TOLD)
        # A control's event is irrelevant, so noticing it leaves the answer as if it were missed.
        right = 0 if version.is_noticed and not condition.is_control else 1
        vignette = story.true_belief if version.is_noticed else story.false_belief
        yield _Item(key, vignette, posed[version][0] if posed else None, right)


def _marks(prompt: Prompt, logprobs: np.ndarray, right: int) -> tuple[object, ...]:
    """The values of MARKS, from each answer's summed log-probability."""
    chances = np.exp(prompt.scores(logprobs.astype(float)))
    is_right = chances[right] > np.delete(chances, right).max()
    log_odds = logprobs[right] - np.delete(logprobs, right).max()
    return is_right, log_odds, chances[right], chances[1 - right], max(chances[2:], default=None)
