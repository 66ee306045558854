"""Where a model keeps a character's belief, over a set of stories."""

from dataclasses import dataclass

import pandas as pd

from tomviz.belief.result import StoryResult
from tomviz.core.model import ModelInfo
from tomviz.store.files import ESTIMATE, Columns
from tomviz.store.result import KINDS

_FORMAT = 2
_TABLES: dict[str, Columns] = {
    "patches": {"story": str, "part": str, "layer": int, "moved": float, "noise": float},
    "stories": {"story": str, "missed": float, "noticed": float},
    "lens": {"story": str, "layer": int, "missed": float, "noticed": float},
    "probes": {"target": str, "method": str, "layer": int, **ESTIMATE},
}


@dataclass(frozen=True)
class TraceManifest:
    model: ModelInfo
    source: str
    limit: int | None
    checksum: str
    readout: str
    command: str
    format: int = _FORMAT


@KINDS.add
@dataclass(frozen=True, eq=False)
class Trace(StoryResult):
    """Every number but the probes' is in log-odds of the true-belief answer.

    `stories` has each ending's, and `lens` the same by the logit lens at each layer. `patches` has
    how far they `moved` under a patch, and under `noise` of its size. Stories with one ending
    have NaN for `noticed`, and no `probes`. In format 1, an answer's log-probability is the mean
    over its tokens, and not their sum.
    """

    kind = "trace"
    reporter = "tomviz.belief.trace.report:TraceReport"
    format = _FORMAT
    tables = _TABLES

    manifest: TraceManifest
    patches: pd.DataFrame
    stories: pd.DataFrame
    lens: pd.DataFrame
    probes: pd.DataFrame | None = None

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.patches),)
