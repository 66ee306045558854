"""One steering vector for "noticed it", and what it does to stories that it never saw."""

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
    """The direction is added to block `layer`'s output, `strength` times over.

    `world_wording` is how the world was asked about. Format 1 has none: it asked as teaching does.
    """

    layer: int
    strength: float
    world_wording: str | None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Switch(StoryResult):
    """`edits` are of the test stories, and `validation` of those that chose the layer and strength.

    Each has the margin of the answer that follows the event, `before` the edit and `after` it.
    """

    kind, format = "switch", 2
    reporter = "tomviz.belief.switch.report:SwitchReport"
    tables = _TABLES
    arrays = ("directions",)

    manifest: SwitchManifest
    edits: pd.DataFrame
    validation: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.edits),)

    @cached_property
    def directions(self) -> Mapping[str, np.ndarray]:
        """The "direction" itself, and the one from "shuffled" labels, each [layers, width]."""
        return safetensors.numpy.load_file(self.array_file("directions"))

    @property
    def direction(self) -> Direction:
        """What a push of 1 adds: the direction at its layer, `strength` times over."""
        layer = self.manifest.layer
        return self.manifest.strength * Direction({layer: self.directions["direction"][layer]})

    def check(self) -> None:
        model, own = self.manifest.model, [self.directions[n] for n in ("direction", "shuffled")]
        if np.asarray_chkfinite(own).shape != (2, model.n_layers, model.width):
            raise ValueError("the directions don't fit the model")
        if not (0 <= self.manifest.layer < model.n_layers and np.isfinite(self.manifest.strength)):
            raise ValueError("no such edit can be made")
