"""Rates as labelled bars, each with its 95% interval."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import plotly.graph_objects as go

from tomviz.charts import style
from tomviz.intervals import Estimate, percent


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
        error_x={**style.error_bars(rows), "thickness": 2, "color": "#6B7079"},
        hovertext=style.described(rows),
        hoverinfo="text",
    )
    figure = go.Figure(bars).update_yaxes(autorange="reversed")
    span = [min(rows["low"].min(), 0), 1]
    figure.update_xaxes(title=title, range=span, tickformat=".0%", showgrid=True)
    return style.finish(figure, 80 + 40 * len(rows))
