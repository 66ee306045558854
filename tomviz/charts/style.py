"""One look for every chart. The hues suit colour-blind readers, on a light or a dark page."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tomviz.scenarios.scenario import Scenario

TRUE_BELIEF = "#2B8CCB"
FALSE_BELIEF = "#D9661F"
CONTROL = "#8A8F98"
MAIN = "#6C63D9"
OTHER = "#B8679A"
_ITEM_HUES = ("#1B9E77", "#56B4E9", "#E69F00", "#CC79A7", MAIN)
SERIES = ("#56B4E9", "#CC79A7", "#E69F00", "#009E73", MAIN, "#D55E00")
FAINT = "rgba(138, 143, 152, 0.14)"

ALPHA_TITLE = "α (smaller pushes harder →)"

Options = dict[str, Any]
"""Some of a figure, in its library's own JSON form."""

_AXIS: Options = {"automargin": True, "fixedrange": True}
_LAYOUT: Options = {
    "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
    "font": {"size": 14},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
}


def item_colours(scenario: Scenario) -> dict[str | None, str]:
    """None stands for an item that hasn't been revealed."""
    return {**dict(zip(scenario.items, _ITEM_HUES, strict=False)), None: CONTROL}


def band(x: pd.Series, estimates: pd.DataFrame, colour: str) -> go.Scatter:
    """The 95% interval around a line."""
    return go.Scatter(
        x=[*x, *x[::-1]],
        y=[*estimates["high"], *estimates["low"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=colour,
        opacity=0.18,
        hoverinfo="skip",
        showlegend=False,
    )


def error_bars(estimates: pd.DataFrame) -> Options:
    above, below = estimates["high"] - estimates["value"], estimates["value"] - estimates["low"]
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 0}


def described(estimates: pd.DataFrame, spec: str = "z.1%") -> list[str]:
    """Each estimate with its interval and n, for a tooltip."""
    return [
        f"{value:{spec}} (95% interval {low:{spec}} to {high:{spec}}, n = {n})"
        for value, low, high, n in estimates[["value", "low", "high", "n"]].itertuples(index=False)
    ]


def toolbar(name: str) -> Options:
    """Plotly's settings for one button, which saves the chart as SVG."""
    saving = {"format": "svg", "filename": name}
    return {"modeBarButtons": [["toImage"]], "toImageButtonOptions": saving, "displaylogo": False}


def finish(figure: go.Figure, height: int) -> go.Figure:
    return figure.update_xaxes(_AXIS).update_yaxes(_AXIS).update_layout(_LAYOUT, height=height)
