"""Learning the switch on built-in stories and testing it on others, as one resumable job."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.artifacts.jobs import HopelessError
from tomviz.artifacts.kinds.switch import Switch, SwitchManifest
from tomviz.artifacts.progress import Watch
from tomviz.data.sources import load_stories
from tomviz.data.stories import Story, StorySet
from tomviz.perspective.request import SwitchRequest
from tomviz.perspective.switch import steering
from tomviz.perspective.switch.steering import DIRECTION, RANDOM, SHUFFLED, WORLD, Setting, Steerer
from tomviz.runtime.jobs import Run, running
from tomviz.runtime.supervisor import Worker

# How many built-in stories give the direction, and then choose its layer and its strength.
_LEARNED, _FOR_LAYER, _FOR_STRENGTH = 64, 12, 32
_DEPTHS = np.linspace(0.2, 0.7, 7)
_USUAL_STRENGTH, _STRENGTHS = 4.0, (2.0, 3.0, 4.0, 6.0, 9.0)
_TRIED = (DIRECTION, RANDOM[0])
_TESTED = (DIRECTION, *RANDOM, SHUFFLED, WORLD)


def stories_to_switch(request: SwitchRequest) -> StorySet:
    """The request's, but for any that the switch learns from."""
    story_set = load_stories(request.stories)
    if not (unseen := held_out(story_set.stories)):
        raise HopelessError("The switch learns from these very stories. Test it on others.")
    return replace(story_set, stories=tuple(unseen[: request.limit]))


def held_out(stories: Iterable[Story]) -> list[Story]:
    """Those that no switch learns from."""
    seen = {story.setup for story in _training_stories()}
    return [story for story in stories if story.setup not in seen]


def run_switch(request: SwitchRequest, worker: Worker, watch: Watch | None = None) -> Switch:
    """Run the job, resume it, or return its result if it is already finished."""
    test = stories_to_switch(request)
    request = replace(request, stories=test.source)
    recipe = ([s.record for s in _training_stories()], _FOR_LAYER, [*_DEPTHS], _STRENGTHS)
    inputs = (test.checksum, request.readout, recipe, *request.plugin_checksums())
    with running(request, worker, watch) as run:
        folder = Switch.folder_for(test.source, run.model, inputs)
        return run.produce(Switch, folder, partial(_learn_and_test, request, run, test))


def _training_stories() -> Sequence[Story]:
    return load_stories("builtin", limit=_LEARNED + _FOR_STRENGTH).stories


def _learn_and_test(request: SwitchRequest, run: Run, test: StorySet) -> None:
    training, readout = _training_stories(), request.readout or "answers"
    choosing = len(_TRIED) * (_FOR_LAYER * (len(_DEPTHS) + 2) + _FOR_STRENGTH * len(_STRENGTHS))
    run.meter.expect(_LEARNED + choosing + len(test.stories) * len(_TESTED))
    steerer = Steerer(run.client, _learned(run, training[:_LEARNED], readout), readout)

    def tried(stories: Sequence[Story], *options: Iterable[object]) -> pd.DataFrame:
        settings, tables = list(map(Setting._make, product(*options))), []
        stage = "Testing the switch" if stories is test.stories else "Choosing where and how hard"
        for story in stories:
            steer = partial(steerer.steer_both, story, settings)
            tables.append(run.piece((story.record, settings), steer))
            run.meter.advance(stage, len(settings))
        return pd.concat(tables, ignore_index=True)

    valid, n_layers = training[_LEARNED:], run.model.n_layers
    spread = sorted({int(depth * n_layers) for depth in _DEPTHS})
    by_layer = tried(valid[:_FOR_LAYER], _TRIED, spread, [_USUAL_STRENGTH])
    near = {_best(by_layer, "layer") + step for step in (-1, 1)} & {*range(n_layers)} - {*spread}
    if near:
        finer = tried(valid[:_FOR_LAYER], _TRIED, sorted(map(int, near)), [_USUAL_STRENGTH])
        by_layer = pd.concat([by_layer, finer], ignore_index=True)
    layer = int(_best(by_layer, "layer"))
    by_strength = tried(valid, _TRIED, [layer], _STRENGTHS)
    strength = _best(by_strength, "strength")
    data = (test.source, request.limit, test.checksum)
    manifest = SwitchManifest(run.model, *data, readout, request.command, layer, strength)
    edits = tried(test.stories, _TESTED, [layer], [strength])
    validation = pd.concat([by_layer, by_strength], ignore_index=True)
    Switch(run.folder, manifest, edits, validation).save(directions=steerer.directions)


def _learned(run: Run, stories: Sequence[Story], readout: str) -> dict[str, np.ndarray]:
    if (saved := run.job.saved(key := (run.folder.name, "directions"))) is None:
        differences = []
        for story in stories:
            differences.append(steering.difference(run.client, story, readout))
            run.meter.advance("Learning the direction", 1)
        run.job.save(key, saved := steering.directions_from(np.stack(differences)))
    return saved


def _best(edits: pd.DataFrame, setting: str) -> float:
    """Where the direction does most beyond a random one, in whichever ending it does less.

    A large random vector can wipe out the percept, which reads as missing the event.
    """
    moved = np.sign(edits["strength"]) * (expit(edits["after"]) - expit(edits["before"]))
    means = moved.groupby([edits["edit"], edits[setting].abs(), edits["ending"]]).mean()
    lead = means[DIRECTION] - means[RANDOM[0]].abs()
    return float(lead.groupby(setting).min().idxmax())
