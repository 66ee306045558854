"""Learning the switch on teaching stories and testing it on others, as one resumable job."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tomviz.belief.request import JobRequest
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import ONE_ENDING, Story, StorySet
from tomviz.belief.switch import learning, world
from tomviz.belief.switch.people import is_named, second_person
from tomviz.belief.switch.result import Switch, SwitchManifest
from tomviz.belief.switch.steerer import DIRECTION, OTHER, RANDOM, STORY_ALONE, WORLD, Steerer
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import Run
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.storage import digest
from tomviz.store.catalogue import find, ranked
from tomviz.store.jobs import HopelessError
from tomviz.store.progress import Watch

LEAST_LEARNED, LEARNED, MOST_LEARNED = 4, 96, 2_000

_SWEPT = 4  # built-in stories
_STRENGTHS = (0.25, 0.5, 0.75, 1.0)
_TRIED = (DIRECTION, RANDOM[0])
_TESTED = (DIRECTION, STORY_ALONE, RANDOM[0], OTHER, WORLD)


@dataclass(frozen=True)
class SwitchRequest(JobRequest):
    """`stories` are those to test on, and `learn` is how many teaching pairs it trains on."""

    kind = Switch.kind

    learn: int = LEARNED

    def __post_init__(self) -> None:
        if not LEAST_LEARNED <= self.learn <= MOST_LEARNED:
            raise TomvizError(
                f"A switch learns from {LEAST_LEARNED} to {MOST_LEARNED:,} pairs of stories, not "
                f"{self.learn}."
            )


def first_request(model: ModelSpec) -> SwitchRequest:
    """For a model that has no switch. Those stories can ask every control."""
    return SwitchRequest("timelines", model, limit=30)


def find_switch(model: ModelSpec, results: Iterable[object]) -> Switch:
    command = first_request(model).command
    missing = f"No switch has been learned for this model yet. Run `{command}`."
    return find(Switch, model.name, among=results, missing=missing)


def stories_to_switch(request: SwitchRequest) -> StorySet:
    story_set = load_stories(request.stories)
    if not any(story.has_both_endings for story in story_set.stories):
        raise HopelessError(f"None of these stories has two endings. {ONE_ENDING}")
    if not (usable := switchable(story_set.stories)):
        raise HopelessError(
            "The switch acts where a person is named, and none of these stories names its "
            "protagonist. Spell `protagonist` as the story does."
        )
    return replace(story_set, stories=tuple(usable[: request.limit]))


def switchable(stories: Iterable[Story]) -> list[Story]:
    return [one for one in stories if one.has_both_endings and is_named(one, one.protagonist)]


def run_switch(request: SwitchRequest, worker: Worker, watch: Watch | None = None) -> Switch:
    test, lessons = stories_to_switch(request), learning.lessons(request.learn)
    request = replace(request, stories=test.source)
    taught = [astuple(lesson) for pair in lessons for lesson in pair]
    recipe = digest(taught, learning.DEPTHS, learning.LENGTH)
    others = list(map(second_person, test.stories))
    inputs = [(test.checksum, others, request.readout, recipe, _STRENGTHS, world.WORDING)]
    compute = partial(_learn_and_test, request, test, lessons, recipe)
    return request.produce(Switch, inputs, compute, worker, watch)


def _learn_and_test(
    request: SwitchRequest,
    test: StorySet,
    lessons: Sequence[Sequence[learning.Lesson]],
    recipe: str,
    run: Run,
) -> None:
    """A stored switch of this model and recipe lends its direction, which is then only tested."""
    model, swept = run.model, load_stories("builtin", limit=_SWEPT).stories
    alike = ranked(Switch, model, where=lambda one: one.manifest.recipe == recipe)
    stored = next((one for one in alike if one.manifest.model.fits(model)), None)
    testing = len(swept) * len(_TRIED) * len(_STRENGTHS) + len(test.stories) * len(_TESTED)
    run.meter.expect(testing + (0 if stored else learning.STEP_COST * len(lessons)))
    direction = stored.direction if stored else learning.learn(run, lessons)
    rows = [direction.get(at, np.zeros(model.width, np.float32)) for at in range(model.n_layers)]
    directions, readout = {DIRECTION: np.stack(rows)}, request.readout or "answers"
    asked = (model, test.source, request.limit, test.checksum, readout, request.command)
    manifest = SwitchManifest(*asked, min(direction), 1.0, world.WORDING, len(direction), recipe)
    steerer = Steerer(run.client, manifest, directions)

    def tried(
        stories: Sequence[Story], edits: Sequence[str], strengths: Sequence[float]
    ) -> pd.DataFrame:
        tables = []
        for story in stories:
            steer = partial(steerer.steer_both, story, edits, strengths)
            tables.append(run.piece((story.record, edits, strengths), steer))
            run.meter.advance("Testing the switch", len(edits) * len(strengths))
        return pd.concat(tables, ignore_index=True)

    validation, edits = tried(swept, _TRIED, _STRENGTHS), tried(test.stories, _TESTED, [1.0])
    Switch(run.folder, manifest, edits, validation).save(directions=directions)
