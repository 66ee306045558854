"""Learning the "noticed it" direction, and adding it to the tokens of a story's percept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.belief.endings import Ending, endings_of
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.world import about_the_world
from tomviz.core.direction import Direction
from tomviz.core.sites import as_long
from tomviz.engine.client import Client
from tomviz.errors import TomvizError

DIRECTION, SHUFFLED, WORLD = "direction", "shuffled", "world"
RANDOM = ("random-1", "random-2", "random-3")
AWAY_FROM = {"missed": 1, "noticed": -1}
"""The sign of the strength that pushes each ending toward the other."""


PUSHES = (-1.5, -1.0, -0.75, -0.5, 0.0, 0.5, 0.75, 1.0, 1.5)
"""A slider's stops, in multiples of the switch's own strength."""

MAX_PUSH = 10


class Setting(NamedTuple):
    """`edit` is one of the names above. WORLD adds the direction, and asks about the world."""

    edit: str
    layer: int
    strength: float


def difference(client: Client, story: Story, readout: str) -> np.ndarray:
    """The percept's mean activation when it is noticed, less when it is missed: [layers, width]."""
    missed, noticed = endings_of(client, story, readout).values()
    before, after = (own.activations(client, own.percept).mean(1) for own in (missed, noticed))
    return after - before


def directions_from(differences: np.ndarray) -> dict[str, np.ndarray]:
    """Their mean, and as long a mean with half of the stories' labels swapped."""
    signs = np.random.default_rng(0).permutation(np.resize([1, -1], len(differences)))
    direction = differences.mean(0)
    return {
        DIRECTION: direction,
        SHUFFLED: as_long(np.tensordot(signs, differences, 1), direction),
    }


@dataclass(frozen=True)
class Steerer:
    client: Client
    directions: Mapping[str, np.ndarray]
    readout: str

    def steer(self, story: Story, ending: str, settings: Iterable[Setting]) -> pd.DataFrame:
        """A row for each setting, but none about the world if the story can't ask about it."""
        settings, tables = list(settings), []
        for asked, is_world in ((story, False), (about_the_world(story), True)):
            if asked and (own := [one for one in settings if (one.edit == WORLD) is is_world]):
                tables.append(self._rows(endings_of(self.client, asked, self.readout)[ending], own))
        return pd.concat(tables, ignore_index=True).assign(story=story.id, ending=ending)

    def steer_both(self, story: Story, settings: Sequence[Setting]) -> pd.DataFrame:
        """Each ending, pushed toward the other."""
        return pd.concat(
            self.steer(story, ending, (s._replace(strength=sign * s.strength) for s in settings))
            for ending, sign in AWAY_FROM.items()
        )

    def _rows(self, ending: Ending, settings: Sequence[Setting]) -> pd.DataFrame:
        variants = [
            [(strength * self._direction(edit, layer)).at(ending.percept)]
            for edit, layer, strength in settings
        ]
        before, after = ending.margins(self.client, variants).astype(float)
        return pd.DataFrame(settings).astype({"strength": float}).assign(before=before, after=after)

    def _direction(self, edit: str, layer: int) -> Direction:
        vectors = self.directions[SHUFFLED if edit == SHUFFLED else DIRECTION]
        own = Direction({layer: vectors[layer]})
        return own.random_like(RANDOM.index(edit)) if edit in RANDOM else own


def push_story(
    switch: Switch, client: Client, story: Story, ending: str, pushes: Sequence[float]
) -> pd.DataFrame:
    """By push and edit, the `share` of the answer that follows the event, and if it `flipped`.

    A positive push is toward noticing.
    """
    manifest, edits = switch.manifest, (DIRECTION, RANDOM[0], SHUFFLED, WORLD)
    require_both_endings(story)
    if ending not in AWAY_FROM:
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
