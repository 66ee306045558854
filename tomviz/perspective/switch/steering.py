"""Learning the "noticed it" direction, and adding it to the tokens of a story's percept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tomviz.backends.forward_protocol import Add, Site
from tomviz.data.stories import Story
from tomviz.perspective.endings import Ending, endings_of
from tomviz.perspective.switch.world import about_the_world
from tomviz.runtime.client import Client

DIRECTION, SHUFFLED, WORLD = "direction", "shuffled", "world"
RANDOM = ("random-1", "random-2", "random-3")
AWAY_FROM = {"missed": 1, "noticed": -1}
"""The sign of the strength that pushes each ending toward the other."""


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
        SHUFFLED: _as_long(np.tensordot(signs, differences, 1), direction),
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
            [Add(Site(layer, ending.percept), strength * self._vector(edit, layer))]
            for edit, layer, strength in settings
        ]
        before, after = ending.margins(self.client, variants).astype(float)
        return pd.DataFrame(settings).astype({"strength": float}).assign(before=before, after=after)

    def _vector(self, edit: str, layer: int) -> np.ndarray:
        direction = self.directions[DIRECTION][layer]
        if edit in RANDOM:
            noise = np.random.default_rng(RANDOM.index(edit)).normal(size=len(direction))
            return _as_long(noise, direction)
        return self.directions[SHUFFLED][layer] if edit == SHUFFLED else direction


def _as_long(vectors: np.ndarray, like: np.ndarray) -> np.ndarray:
    own, wanted = (np.linalg.norm(one, axis=-1, keepdims=True) for one in (vectors, like))
    return (vectors * wanted / np.maximum(own, 1e-12)).astype(np.float32)
