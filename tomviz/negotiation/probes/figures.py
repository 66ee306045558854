"""Charts of what the probes read in one dialogue, turn by turn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tomviz.core.style import CONTROL, MAIN, finish
from tomviz.negotiation.agent.review import item_colours
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.scenarios.scenario import Scenario

_SYMBOLS = ("square", "circle", "triangle-up", "diamond", "star")


def top_item_by_turn(
    chances: Sequence[Mapping[Any, float]], scenario: Scenario, of: int, title: str = "Turn"
) -> go.Figure:
    """The chance that each item is the most wanted. The axis has room for `of` turns."""
    symbols: dict[str | None, str] = dict(zip(scenario.items, _SYMBOLS, strict=False))
    lines = [
        go.Scatter(
            x=list(range(1, len(chances) + 1)),
            y=[own[item] for own in chances],
            name=item or "not revealed",
            mode="lines+markers",
            line={"color": hue, "width": 3 if item else 1.5, "dash": "solid" if item else "dot"},
            marker={
                "symbol": symbols.get(item, "x-thin"),
                "size": 8,
                "line": {"width": 1, "color": hue},
            },
            hovertemplate="%{y:.0%}",
        )
        for item, hue in item_colours(scenario).items()
        if item in chances[0]
    ]
    x = {"title": title, "range": [0.7, of + 0.3], "dtick": 1 + of // 14, "tick0": 1}
    y = {"tickformat": ".0%", "range": [-0.06, 1.06], "dtick": 0.5}
    layout = go.Layout(xaxis=x, yaxis=y, hovermode="x unified", legend_font_size=12)
    return finish(go.Figure(lines, layout), 200)


def price_by_turn(prices: Prices, side: int, turns: int, truth: float | None) -> go.Figure:
    shown = np.flatnonzero(prices.named[:turns])
    price = prices.price[shown, side]
    figure = go.Figure()
    figure.add_scatter(
        x=shown + 1,
        y=price,
        name="Read, with its 80% range",
        mode="lines+markers",
        line={"color": MAIN, "width": 3},
        error_y={
            "array": prices.high[shown, side] - price,
            "arrayminus": price - prices.low[shown, side],
            "thickness": 1,
        },
        hovertemplate="$%{y:,.0f}<extra></extra>",
    )
    ends = [0.7, len(prices.named) + 0.3]
    if truth is not None:
        line = {"color": CONTROL, "dash": "dash"}
        figure.add_scatter(x=ends, y=[truth, truth], name="Truth", mode="lines", line=line)
    figure.update_xaxes(title="Turn", range=ends, dtick=1 + len(prices.named) // 14, tick0=1)
    figure.update_yaxes(tickprefix="$", rangemode="tozero")
    return finish(figure, 220).update_layout(showlegend=True, legend_font_size=12)
