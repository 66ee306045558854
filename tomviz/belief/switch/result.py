"""One direction for "knows it", and what it does to stories that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import safetensors.numpy

from tomviz.belief.result import StoryManifest, StoryResult
from tomviz.core.direction import Direction
from tomviz.store.files import Columns
from tomviz.store.result import KINDS

_EDITS: Columns = {"story": str, "ending": str, "edit": str, "layer": int} | dict.fromkeys(
    ("strength", "before", "after"), float
)
_TABLES: dict[str, Columns] = {"edits": _EDITS, "validation": _EDITS}


@dataclass(frozen=True)
class SwitchManifest(StoryManifest):
    """The direction is added at `span` blocks from `layer` up, `strength` times over.

    `recipe` is a checksum of how it was trained. Formats 1 and 2 have none: theirs is a mean
    difference, which is added at the ending's tokens. `world_wording` is how the world was asked
    about. Format 1 has none: it asked as teaching does.
    """

    layer: int
    strength: float
    world_wording: str | None = None
    span: int = 1
    recipe: str | None = None

    @property
    def layers(self) -> range:
        return range(self.layer, self.layer + self.span)

    @property
    def acts_on_names(self) -> bool:
        return self.recipe is not None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Switch(StoryResult):
    """`edits` are of the test stories, and `validation` of a few built-in ones at each strength.

    Each has the margin of the answer that follows the event, `before` the edit and `after` it.
    """

    kind, format = "switch", 3
    reporter = "tomviz.belief.switch.report:SwitchReport"
    tables = _TABLES
    arrays = ("directions",)

    manifest: SwitchManifest
    edits: pd.DataFrame
    validation: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.manifest.acts_on_names, len(self.edits))

    @cached_property
    def directions(self) -> Mapping[str, np.ndarray]:
        """The "direction" itself, and any from "shuffled" labels, each [layers, width]."""
        return safetensors.numpy.load_file(self.array_file("directions"))

    @property
    def direction(self) -> Direction:
        """What a push of 1 adds: the direction at its layers, `strength` times over."""
        whole = Direction(self.directions["direction"])
        return self.manifest.strength * whole.only(self.manifest.layers)

    def check(self) -> None:
        manifest, model = self.manifest, self.manifest.model
        for name in {"direction", *self.directions}:
            if np.asarray_chkfinite(self.directions[name]).shape != (model.n_layers, model.width):
                raise ValueError("the directions don't fit the model")
        fits = 0 <= manifest.layer < manifest.layer + manifest.span <= model.n_layers
        if not (fits and np.isfinite(manifest.strength)):
            raise ValueError("no such edit can be made")
