"""Learning the switch on built-in stories and testing it on others, as one resumable job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.belief.request import JobRequest
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import ONE_ENDING, Story, StorySet
from tomviz.belief.switch import world
from tomviz.belief.switch.result import Switch, SwitchManifest
from tomviz.belief.switch.steerer import (
    DIRECTION,
    RANDOM,
    SHUFFLED,
    WORLD,
    Setting,
    Steerer,
    difference,
    directions_from,
)
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import Run
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.catalogue import find
from tomviz.store.jobs import HopelessError
from tomviz.store.progress import Watch

LEAST_LEARNED, MOST_LEARNED = 4, 64

# How many stories choose the layer and the strength, as shares of those that give the direction.
_FOR_LAYER, _FOR_STRENGTH = 3 / 16, 1 / 2
_DEPTHS = np.linspace(0.2, 0.7, 7)
_USUAL_STRENGTH, _STRENGTHS = 4.0, (2.0, 3.0, 4.0, 6.0, 9.0)
_TRIED = (DIRECTION, RANDOM[0])
_TESTED = (DIRECTION, *RANDOM, SHUFFLED, WORLD)
_CHOOSING = "Choosing where and how hard"


@dataclass(frozen=True)
class SwitchRequest(JobRequest):
    """`stories` are those to test on, and `learn` is how many built-in ones give the direction."""

    kind = Switch.kind

    learn: int = MOST_LEARNED

    def __post_init__(self) -> None:
        if not LEAST_LEARNED <= self.learn <= MOST_LEARNED:
            raise TomvizError(
                f"A switch learns from {LEAST_LEARNED} to {MOST_LEARNED} stories, not {self.learn}."
            )


def find_switch(model: ModelSpec, results: Iterable[object]) -> Switch:
    command = SwitchRequest("builtin", model).command
    missing = f"No switch has been learned for this model yet. Run `{command}`."
    return find(Switch, model.name, among=results, missing=missing)


def stories_to_switch(request: SwitchRequest) -> StorySet:
    """The request's, but for any that the switch learns from."""
    story_set = load_stories(request.stories)
    if not any(story.has_both_endings for story in story_set.stories):
        raise HopelessError(f"None of these stories has two endings. {ONE_ENDING}")
    if not (unseen := held_out(story_set.stories)):
        raise HopelessError("The switch learns from these very stories. Test it on others.")
    return replace(story_set, stories=tuple(unseen[: request.limit]))


def held_out(stories: Iterable[Story]) -> list[Story]:
    """Those with both endings that no switch learns from."""
    seen = {story.setup for story in chain(*_training_stories(MOST_LEARNED))}
    return [story for story in stories if story.has_both_endings and story.setup not in seen]


def run_switch(request: SwitchRequest, worker: Worker, watch: Watch | None = None) -> Switch:
    test = stories_to_switch(request)
    request = replace(request, stories=test.source)
    records = [[story.record for story in some] for some in _training_stories(request.learn)]
    recipe = (records, [*_DEPTHS], _STRENGTHS, world.WORDING)
    inputs = [(test.checksum, request.readout, recipe)]
    return request.produce(Switch, inputs, partial(_learn_and_test, request, test), worker, watch)


def _training_stories(learn: int) -> tuple[Sequence[Story], ...]:
    """Those that give the direction, those that choose its layer, and those for its strength."""
    stories = load_stories("builtin").stories
    choosing = (stories[learn:][: ceil(share * learn)] for share in (_FOR_LAYER, _FOR_STRENGTH))
    return stories[:learn], *choosing


def _learn_and_test(request: SwitchRequest, test: StorySet, run: Run) -> None:
    learned, for_layer, for_strength = _training_stories(request.learn)
    choices = len(for_layer) * (len(_DEPTHS) + 2) + len(for_strength) * len(_STRENGTHS)
    run.meter.expect(len(learned) + choices * len(_TRIED) + len(test.stories) * len(_TESTED))
    readout = request.readout or "answers"
    directions = run.arrays("directions", partial(_learned, run, learned, readout))
    steerer = Steerer(run.client, directions, readout)

    def tried(
        stories: Sequence[Story], *options: Iterable[object], stage: str = _CHOOSING
    ) -> pd.DataFrame:
        """Each story under every combination of the edits, layers and strengths in `options`."""
        settings, tables = list(map(Setting._make, product(*options))), []
        for story in stories:
            steer = partial(steerer.steer_both, story, settings)
            tables.append(run.piece((story.record, settings, world.WORDING), steer))
            run.meter.advance(stage, len(settings))
        return pd.concat(tables, ignore_index=True)

    n_layers = run.model.n_layers
    spread = sorted({int(depth * n_layers) for depth in _DEPTHS})
    by_layer = tried(for_layer, _TRIED, spread, [_USUAL_STRENGTH])
    rough = int(_best(by_layer, "layer"))
    if near := [at for at in (rough - 1, rough + 1) if 0 <= at < n_layers and at not in spread]:
        finer = tried(for_layer, _TRIED, near, [_USUAL_STRENGTH])
        by_layer = pd.concat([by_layer, finer], ignore_index=True)
    layer = int(_best(by_layer, "layer"))
    by_strength = tried(for_strength, _TRIED, [layer], _STRENGTHS)
    strength = _best(by_strength, "strength")

    edits = tried(test.stories, _TESTED, [layer], [strength], stage="Testing the switch")
    validation = pd.concat([by_layer, by_strength], ignore_index=True)
    asked = (run.model, test.source, request.limit, test.checksum, readout, request.command)
    manifest = SwitchManifest(*asked, layer, strength, world.WORDING)
    Switch(run.folder, manifest, edits, validation).save(directions=directions)


def _learned(run: Run, stories: Sequence[Story], readout: str) -> dict[str, np.ndarray]:
    differences = []
    for story in stories:
        differences.append(difference(run.client, story, readout))
        run.meter.advance("Learning the direction", 1)
    return directions_from(np.stack(differences))


def _best(edits: pd.DataFrame, setting: str) -> float:
    """Where the direction does most beyond a random one, in whichever ending it does less.

    A large random vector can wipe out the percept, which reads as missing the event.
    """
    moved = np.sign(edits["strength"]) * (expit(edits["after"]) - expit(edits["before"]))
    means = moved.groupby([edits["edit"], edits[setting].abs(), edits["ending"]]).mean()
    lead = means[DIRECTION] - means[RANDOM[0]].abs()
    return float(lead.groupby(setting).min().idxmax())
