"""Where a model keeps a character's belief, over a set of stories."""

from dataclasses import dataclass

import pandas as pd

from tomviz.belief.result import StoryManifest, StoryResult
from tomviz.store.files import ESTIMATE, Columns
from tomviz.store.result import KINDS

LEAST_GAP = 1.0
"""In log-odds. Endings that differ by less hold too little to trace."""

_TABLES: dict[str, Columns] = {
    "patches": {"story": str, "part": str, "layer": int, "moved": float, "noise": float},
    "heads": {"story": str, "layer": int, "head": int, "moved": float, "noise": float},
    "stories": {"story": str, "missed": float, "noticed": float},
    "lens": {"story": str, "layer": int, "missed": float, "noticed": float},
    "probes": {"target": str, "method": str, "layer": int, **ESTIMATE},
}


@KINDS.add
@dataclass(frozen=True, eq=False)
class Trace(StoryResult):
    """Every number but the probes' is in log-odds of the true-belief answer.

    `stories` has each ending's, and `lens` the same by the logit lens at each layer. `patches` has
    how far they `moved` under a patch, and under `noise` of its size. `heads` has the same for
    each head at the last token, by the answers' first differing tokens, from format 3 on. Stories
    with one ending have NaN for `noticed`, and no `probes` or `heads`. In format 1, an answer's
    log-probability is the mean over its tokens, and not their sum.
    """

    kind, format = "trace", 3
    reporter = "tomviz.belief.trace.report:TraceReport"
    tables = _TABLES

    manifest: StoryManifest
    patches: pd.DataFrame
    stories: pd.DataFrame
    lens: pd.DataFrame
    probes: pd.DataFrame | None = None
    heads: pd.DataFrame | None = None

    @property
    def extent(self) -> tuple[float, ...]:
        return (self.heads is not None, len(self.patches))
