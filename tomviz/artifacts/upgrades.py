"""Bringing the tables of a result that an earlier release stored up to today's format."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.artifacts.files import read_table

Tables = dict[str, pd.DataFrame]


def upgraded_tables(kind: str, stored_format: int, folder: Path) -> Tables:
    """Those of today's tables that the folder holds in another form."""
    upgrade = _UPGRADES.get((kind, stored_format))
    return upgrade(folder) if upgrade else {}


def _accuracy_items(folder: Path) -> Tables:
    """Format 1 had a row for each story, and kept no sums from which to work out log-odds."""
    stories = read_table(folder / "stories.parquet", {"story": str, "condition": str})
    is_control = stories["condition"].str.endswith("control")
    is_told = stories["false_belief_p_missed"].notna() & stories["true_belief_p_missed"].isna()

    def items(version: str, is_noticed: pd.Series) -> pd.DataFrame:
        noticed, missed = stories[f"{version}_p_noticed"], stories[f"{version}_p_missed"]
        right, wrong = noticed.where(is_noticed, missed), missed.where(is_noticed, noticed)
        other = stories.get(f"{version}_p_other", np.nan)
        return stories[["condition", "story"]].assign(
            version=np.where(is_told, "as_told", version),
            right=(right > np.fmax(wrong, other)).astype("boolean").mask(right.isna()),
            log_odds=np.nan,
            p_right=right,
            p_wrong=wrong,
            p_other=other,
        )

    both = [items("false_belief", is_control & False), items("true_belief", ~is_control)[~is_told]]
    return {"items": pd.concat(both).sort_index(kind="stable", ignore_index=True)}


_UPGRADES: dict[tuple[str, int], Callable[[Path], Tables]] = {("accuracy", 1): _accuracy_items}
