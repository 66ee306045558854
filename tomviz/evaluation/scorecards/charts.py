"""Charts of what the probes find, and of how well they and the steering vectors do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.core.style import CONTROL, MAIN, OTHER, band, described, error_bars, finish
from tomviz.evaluation.result import Scorecard
from tomviz.evaluation.scorecards.findings import METHODS, best_baseline, lookup, metric_name
from tomviz.negotiation.agent.figures import item_colours
from tomviz.negotiation.probes.states import Prices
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


def accuracy_by_layer(card: Scorecard, metric: str) -> go.Figure:
    """The paper's probe and its control at each layer, under the reader and the best baseline."""
    figures, figure = card.figures, go.Figure()
    rows = figures[(figures["metric"] == metric) & figures["layer"].notna()]
    spec = ".2f" if metric in ("buyer", "seller") else ".0%"
    ends = [0, card.manifest.model.n_layers - 1]
    for method, colour, dash in (
        ("reader", MAIN, "solid"),
        (best_baseline(card, metric), CONTROL, "longdash"),
    ):
        found = figures[(figures["metric"] == metric) & (figures["method"] == method)].iloc[[0, 0]]
        figure.add_trace(band(np.array(ends), found, colour))
        line = {"color": colour, "dash": dash, "width": 3}
        text = described(found, spec)
        figure.add_scatter(
            x=ends,
            y=found["value"],
            name=METHODS[method],
            mode="lines",
            line=line,
            hovertext=text,
            hoverinfo="text",
        )
    for method, colour, dash in (("paper", OTHER, "solid"), ("paper-shuffled", CONTROL, "dot")):
        own = rows[rows["method"] == method]
        if method == "paper":
            figure.add_trace(band(own["layer"], own, colour))
        figure.add_scatter(
            x=own["layer"],
            y=own["value"],
            name=METHODS[method],
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            hovertext=described(own, spec),
            hoverinfo="x+text",
        )
    figure.update_xaxes(title="Layer")
    figure.update_yaxes(
        title=metric_name(metric), tickformat=spec, range=[-0.3 if spec == ".2f" else 0, 1.02]
    )
    return finish(figure, 380)


def dial_rates(card: Scorecard) -> go.Figure:
    """How often each dial does its job, beside the plain agent and both controls."""
    dials = [metric for metric in card.figures["metric"].unique() if ":" in metric]
    patterns = {"steered": "", "plain": "", "random": "x", "prompted": "/"}
    figure = go.Figure()
    for voice, pattern in patterns.items():
        rates = [lookup(card, dial, voice) for dial in dials]
        figure.add_bar(
            x=[metric_name(dial).split()[-1] for dial in dials],
            y=[rate.value for rate in rates],
            name=METHODS[voice],
            marker={"color": MAIN if voice == "steered" else CONTROL, "pattern_shape": pattern},
            error_y=error_bars(pd.DataFrame(map(vars, rates))),
            hovertext=[str(rate) for rate in rates],
            hoverinfo="name+text",
        )
    figure.update_yaxes(title="Replies that show it", tickformat=".0%", range=[0, 1.02])
    return finish(figure, 400)


def training_loss(losses: Sequence[float], steps: int) -> go.Figure:
    """Each of `losses` is the mean over an equal stretch of the steps."""
    figure = go.Figure()
    figure.add_scatter(
        x=np.linspace(0, steps, len(losses) + 1)[1:],
        y=losses,
        line={"color": MAIN},
        hovertemplate="Step %{x:,.0f}: %{y:.3f}<extra></extra>",
    )
    figure.update_xaxes(title="Step")
    figure.update_yaxes(title="Loss for each answer token", type="log")
    return finish(figure, 280)
