"""One look for every chart. The hues suit colour-blind readers, on a light or a dark page."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tomviz.core.intervals import Estimate, percent

TRUE_BELIEF = "#2B8CCB"
FALSE_BELIEF = "#D9661F"
CONTROL = "#8A8F98"
MAIN = "#6C63D9"
OTHER = "#B8679A"
CHOSEN = "#E6B800"
SERIES = ("#56B4E9", "#CC79A7", "#E69F00", "#009E73", MAIN, "#D55E00")
FAINT = "rgba(138, 143, 152, 0.14)"

ALPHA_TITLE = "α (smaller pushes harder →)"

Options = dict[str, Any]
"""Some of a figure, in Plotly's own JSON form."""

_AXIS: Options = {"automargin": True, "fixedrange": True}
_LAYOUT: Options = {
    "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
    "font": {"size": 14},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
}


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


def rate_bars(rates: Iterable[tuple[str, Estimate, str]], title: str) -> go.Figure:
    """Each of `rates` is a label, its rate and its colour."""
    labels, estimates, colours = zip(*rates, strict=True)
    rows = pd.DataFrame(map(vars, estimates))
    named = zip(labels, rows["value"], strict=True)
    bars = go.Bar(
        x=rows["value"].tolist(),
        y=[f"{escape(label)}  <b>{percent(value)}</b>" for label, value in named],
        orientation="h",
        marker_color=list(colours),
        error_x={**error_bars(rows), "thickness": 2, "color": "#6B7079"},
        hovertext=described(rows),
        hoverinfo="text",
    )
    figure = go.Figure(bars).update_yaxes(autorange="reversed")
    span = [min(rows["low"].min(), 0), 1]
    figure.update_xaxes(title=title, range=span, tickformat=".0%", showgrid=True)
    return finish(figure, 80 + 40 * len(rows))


def estimate_dots(labels: Iterable[str], estimates: pd.DataFrame) -> go.Figure:
    """Any estimates, each as a dot with its 95% interval."""
    dots = go.Scatter(
        x=estimates["value"].tolist(),
        y=list(map(escape, labels)),
        mode="markers",
        marker={"color": MAIN, "size": 9},
        error_x=error_bars(estimates),
        hovertext=described(estimates, ".3g"),
        hoverinfo="text",
    )
    return finish(go.Figure(dots).update_yaxes(autorange="reversed"), 80 + 30 * len(estimates))


def loss_line(losses: Iterable[float]) -> go.Figure:
    figure = go.Figure(go.Scatter(y=list(losses), x0=1, line_color=MAIN))
    return finish(figure.update_xaxes(title="Checkpoint").update_yaxes(title="Mean loss"), 280)
