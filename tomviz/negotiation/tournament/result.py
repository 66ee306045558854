"""The agent's games against partners, each played with every kind of insight into them."""

from dataclasses import dataclass

import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.store.files import Columns
from tomviz.store.result import KINDS, Result

_GAME: Columns = {"game": int, "insight": str}
_TABLES: dict[str, Columns] = {
    "games": {
        **_GAME,
        **dict.fromkeys(("partner", "participant", "agent_order", "partner_order"), str),
        **dict.fromkeys(("deal", "deal_was_said", "optimal"), bool),
        **dict.fromkeys(("own_points", "partner_points", "worked_out_at"), int),
    },
    "exchanges": {
        **_GAME,
        "exchange": int,
        **dict.fromkeys(("said", "reply", "own_words"), str),
        **dict.fromkeys(("offers", "valid"), bool),
    },
}


@dataclass(frozen=True)
class TournamentManifest:
    """`agent` and `probes` are the ids of those that played."""

    model: ModelInfo
    command: str
    agent: str
    probes: str


@KINDS.add
@dataclass(frozen=True, eq=False)
class Tournament(Result):
    """A reply that `offers` is `valid` if, to the partner, it adds up and is on the table."""

    kind = "tournament"
    reporter = "tomviz.negotiation.tournament.report:TournamentReport"
    tables = _TABLES

    manifest: TournamentManifest
    games: pd.DataFrame
    exchanges: pd.DataFrame

    @property
    def extent(self) -> tuple[float, ...]:
        return (len(self.games),)

    def check(self) -> None:
        counts = self.games.groupby("insight")["game"].agg(frozenset)
        if counts.nunique() != 1 or self.games.duplicated(["game", "insight"]).any():
            raise ValueError("the conditions don't have the same games")
