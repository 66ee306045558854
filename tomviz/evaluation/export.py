"""A study as one CSV row for each story and edit."""

import numpy as np
import pandas as pd

from tomviz.perspective.effects import with_outcomes
from tomviz.results.study import Study


def edits_csv(study: Study) -> bytes:
    rows = with_outcomes(study.edits).merge(study.kept[["story", "fold"]])
    rows = rows.assign(
        story=_as_text(rows["story"]),
        p_noticed=np.exp(rows.pop("logp_noticed")),
        p_missed=np.exp(rows.pop("logp_missed")),
    )
    return rows.to_csv(index=False, float_format="%.6g").encode("utf-8-sig")


def _as_text(cells: pd.Series) -> pd.Series:
    """Keep a spreadsheet from running a story id, which a user chose, as a formula."""
    return cells.str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
