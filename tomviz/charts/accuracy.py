"""An accuracy run's groups as bars."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.artifacts.kinds.accuracy import AS_TOLD
from tomviz.charts import style
from tomviz.charts.rates import rate_bars
from tomviz.errors import TomvizError
from tomviz.intervals import Estimate
from tomviz.perspective.analysis.accuracy import BOTH


def accuracy_bars(rates: pd.DataFrame) -> go.Figure:
    """Both endings right in each group, or the only ending where stories have one."""
    rows = rates[rates["version"].isin([BOTH, AS_TOLD])]
    if rows.empty:
        raise TomvizError("None of these stories could be read, so there is nothing to draw.")
    groups = rows.iloc[:, : rows.columns.get_loc("version")].agg(", ".join, axis=1)
    bars = [
        (f"{group} (one ending)" if row.version == AS_TOLD else group, Estimate.in_row(row))
        for group, row in zip(groups, rows.itertuples(), strict=True)
    ]
    is_paired = BOTH in set(rows["version"])
    title = "Both endings right" if is_paired else "Right"
    figure = rate_bars(((*bar, style.MAIN) for bar in bars), title)
    return with_guessing(figure) if is_paired else figure


def with_guessing(figure: go.Figure) -> go.Figure:
    """A line at the share of two-answer stories in which guessing gets both endings right."""
    line = {"color": style.CONTROL, "dash": "dot"}
    return figure.add_vline(0.25, line=line, annotation_text="guessing", annotation_position="top")
