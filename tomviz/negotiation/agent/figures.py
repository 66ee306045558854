"""Charts of a game and of a tournament: the model's offers, the deal, and what reading gains."""

from collections.abc import Mapping
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.core import style
from tomviz.core.intervals import Estimate
from tomviz.negotiation.agent.speech import Role, Speech
from tomviz.negotiation.scenarios.game import Game
from tomviz.negotiation.scenarios.payoffs import outcomes_for
from tomviz.negotiation.scenarios.scenario import Order, Scenario

_MOST_SPLITS = 6
_PATTERNS = {Role.PLAIN: "", Role.STEERED: "", Role.PROMPTED: "/", Role.CONTROL: "x"}


def split_chances(replies: Mapping[Role, Speech], game: Game) -> go.Figure:
    """The splits that any role is likeliest to ask for, with each role's chance of it."""
    chances = pd.DataFrame(
        {
            role: {game.in_words(share): chance for share, chance in speech.splits}
            for role, speech in replies.items()
        }
    )
    shown = chances.loc[chances.max(axis=1).nlargest(_MOST_SPLITS).index]
    bars = [
        go.Bar(
            x=shown[role].tolist(),
            y=list(map(escape, shown.index)),
            name=role.capitalize(),
            orientation="h",
            marker_color=style.MAIN if role is Role.STEERED else style.CONTROL,
            marker_pattern_shape=_PATTERNS[role],
            hovertemplate="%{x:.0%}",
        )
        for role in replies
    ]
    figure = go.Figure(bars).update_yaxes(autorange="reversed")
    figure.update_xaxes(title="The model's chance of asking for it", tickformat=".0%")
    return style.finish(figure, 110 + 16 * shown.size)


def pareto_frontier(
    scenario: Scenario, user: Order, agent: Order, points: tuple[int, int]
) -> go.Figure:
    """Every split's points for each side, and where the game ended among them."""
    outcomes, at = outcomes_for(scenario, agent), scenario.orders.index(user)
    pairs = np.column_stack([outcomes.other[at], outcomes.own])
    every, best = (np.unique(own, axis=0).T for own in (pairs, pairs[outcomes.optimal[at]]))
    star = {"color": style.FALSE_BELIEF, "size": 18, "symbol": "star"}
    figure = go.Figure()
    for name, (x, y), mode, marker in (
        ("Every split", every, "markers", {"color": style.CONTROL, "opacity": 0.5}),
        ("Pareto frontier", best, "lines+markers", {"color": style.MAIN}),
        ("This game", np.array([points]).T, "markers", star),
    ):
        hover = "%{x}, and the agent %{y}<extra></extra>"
        figure.add_scatter(x=x, y=y, name=name, mode=mode, marker=marker, hovertemplate=hover)
    figure.update_xaxes(title="Your points").update_yaxes(title="The agent's points")
    return style.finish(figure, 320)


def paired_leads(leads: Mapping[str, Estimate], title: str) -> go.Figure:
    rows = pd.DataFrame(map(vars, leads.values()))
    dots = go.Scatter(
        x=rows["value"].tolist(),
        y=list(leads),
        mode="markers",
        marker={"color": style.MAIN, "size": 11},
        error_x={**style.error_bars(rows), "thickness": 2},
        hovertext=style.described(rows, "+.1f"),
        hoverinfo="text",
    )
    figure = go.Figure(dots).update_yaxes(autorange="reversed").update_xaxes(title=title)
    return style.finish(figure.add_vline(0, line_color=style.CONTROL), 230)


_ITEM_HUES = ("#1B9E77", "#56B4E9", "#E69F00", "#CC79A7", style.MAIN)


def item_colours(scenario: Scenario) -> dict[str | None, str]:
    """None stands for an item that hasn't been revealed."""
    return {**dict(zip(scenario.items, _ITEM_HUES, strict=False)), None: style.CONTROL}
