"""What the agent's one offer won from each person, under every kind of insight into them."""

from dataclasses import dataclass

import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.store.files import Columns
from tomviz.store.result import KINDS, Result

_TABLES: dict[str, Columns] = {
    "offers": {"dataset": str, "person": str, "insight": str, "points": float, "taken": float}
}


@dataclass(frozen=True)
class UltimatumManifest:
    """`parts` are the ids of the negotiator that heard, and of the probes that read."""

    model: ModelInfo
    command: str
    parts: tuple[str, ...]


@KINDS.add
@dataclass(frozen=True, eq=False)
class Ultimatums(Result):
    """A row is the mean over the priorities that the agent may have against that person."""

    kind = "ultimatum"
    reporter = "tomviz.negotiation.ultimatum.report:UltimatumReport"
    tables = _TABLES

    manifest: UltimatumManifest
    offers: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.offers),)
