"""Patching each head, and each MLP, at the last token, beside noise of the same size.

The log-odds are of the answers' first differing tokens, which that token predicts. A table has a
row for each place, with how far the patch `moved` them, its `noise`, and whether both are `exact`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tomviz.core.patching import estimated_beside_noise, moved_beside_noise
from tomviz.core.sites import Part, Replace, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Differentiate, Forward, Input, Slopes
from tomviz.engine.protocol import Prompt, Ready

NAMED = 3
"""A finding names so many heads."""

Places = Mapping[str, Sequence[int]]


def places_among(ready: Ready, layers: Sequence[int]) -> Places:
    """Each part's layers, from the lowest of those to the highest, as these are quick to patch."""
    parts = {Part.HEAD: ready.head_layers, Part.MLP: ready.mlp_layers}
    between = range(min(layers), max(layers) + 1)
    return {part: own for part in parts if (own := [at for at in parts[part] if at in between])}


@dataclass(frozen=True)
class LastToken:
    client: Client
    source: Prompt
    target: Prompt

    def exactly(self, part: str, layers: Sequence[int]) -> pd.DataFrame:
        read = Forward([Input(self.source.ids)], Site(layers, part=part), cache=Cache.PREFIX)
        table = self._blank(part, layers)
        source = self.client.forward(read)[0].activations.reshape(len(table), -1)
        self._patch(part, source, table, table.index)
        return table

    def estimated(self, places: Places, least: float) -> dict[str, pd.DataFrame]:
        """But exact for the strongest few, and wherever an estimate is over `least`."""
        theirs = self._slopes(self.source, places, backward=False)
        own = self._slopes(self.target, places, backward=True)
        tables = {part: self._blank(part, layers) for part, layers in places.items()}
        for part, table in tables.items():
            arrays = theirs[part].activations, own[part].activations, own[part].gradients
            source, before, gradients = (array.reshape(len(table), -1) for array in arrays)
            table["moved"], table["noise"] = estimated_beside_noise(gradients, source - before)
            while len(due := _suspects(table, least)):
                self._patch(part, source, table, due)
        return tables

    def _slopes(self, prompt: Prompt, places: Places, backward: bool) -> dict[str, Slopes]:
        last = len(prompt.ids) - 1
        asked = Differentiate(prompt.ids, prompt.firsts, last, places, backward=backward)
        return self.client.differentiate(asked)

    def _blank(self, part: str, layers: Sequence[int]) -> pd.DataFrame:
        heads = {"head": range(self.client.ready.n_heads)} if part == Part.HEAD else {}
        cells = pd.MultiIndex.from_product([layers, *heads.values()], names=["layer", *heads])
        return cells.to_frame(index=False).assign(moved=np.nan, noise=np.nan, exact=False)

    def _patch(self, part: str, source: np.ndarray, table: pd.DataFrame, rows: pd.Index) -> None:
        last, cells = len(self.target.ids) - 1, table.loc[rows].to_dict("records")
        sites = (Site(cell["layer"], last, part=part, heads=cell.get("head")) for cell in cells)
        patches = list(map(Replace, sites, source[rows]))
        log_odds = partial(self.client.log_odds, self.target.ids, self.target.firsts)
        table.loc[rows, ["moved", "noise"]] = np.transpose(moved_beside_noise(log_odds, patches))
        table.loc[rows, "exact"] = True


def _suspects(table: pd.DataFrame, least: float) -> pd.Index:
    is_named = table["moved"].rank(method="first", ascending=False) <= NAMED
    return table.index[(is_named | (table["moved"].abs() > least)) & ~table["exact"]]
