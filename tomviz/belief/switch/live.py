"""Switching one story's belief live, at any strength."""

from collections.abc import Iterable, Sequence

import pandas as pd
from scipy.special import expit

from tomviz.belief.request import SwitchRequest
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.belief.switch import steerer
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.steerer import DIRECTION, RANDOM, SHUFFLED, WORLD, Setting, Steerer
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.store.catalogue import find

PUSHES = (-1.5, -1.0, -0.75, -0.5, 0.0, 0.5, 0.75, 1.0, 1.5)
"""A slider's stops, in multiples of the switch's own strength."""

MAX_PUSH = 10


def find_switch(model: ModelSpec, results: Iterable[object]) -> Switch:
    command = SwitchRequest("builtin", model).command
    missing = f"No switch has been learned for this model yet. Run `{command}`."
    return find(Switch, model.name, among=results, missing=missing)


def push_story(
    switch: Switch, client: Client, story: Story, ending: str, pushes: Sequence[float]
) -> pd.DataFrame:
    """By push and edit, the `share` of the answer that follows the event, and if it `flipped`.

    A positive push is toward noticing.
    """
    manifest, edits = switch.manifest, (DIRECTION, RANDOM[0], SHUFFLED, WORLD)
    require_both_endings(story)
    if ending not in steerer.AWAY_FROM:
        raise TomvizError(f"The ending must be missed or noticed, not {ending!r}.")
    if not (pushes and all(abs(push) <= MAX_PUSH for push in pushes)):
        raise TomvizError(f"A push must be from -{MAX_PUSH} to {MAX_PUSH}.")
    if not manifest.model.fits(client.ready.model):
        raise TomvizError(f"{switch.id} is for an earlier model. Run `{manifest.command}` again.")
    by_strength = {push * manifest.strength: push for push in pushes}
    settings = (Setting(edit, manifest.layer, one) for edit in edits for one in by_strength)
    rows = Steerer(client, switch.directions, manifest.readout).steer(story, ending, settings)
    return rows[["edit"]].assign(
        push=rows["strength"].map(by_strength),
        before=expit(rows["before"]),
        share=expit(rows["after"]),
        flipped=(rows["before"] > 0) != (rows["after"] > 0),
    )
