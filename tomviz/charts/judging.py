"""Win rates as bars that grow from an even chance. A bar's custom data is its match and label."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from tomviz.charts.style import CONTROL, MAIN, described, error_bars, finish
from tomviz.evaluation.judging.findings import label_name, match_name, rates_of
from tomviz.evaluation.judging.verdicts import ALL, Match, matches_in
from tomviz.steering.method import METHODS, PLAIN

_EVEN = 0.5


def by_match(figures: pd.DataFrame, judge: str) -> go.Figure:
    rows = figures[figures["label"] == ALL]
    names = [
        escape(match_name(*match)).replace(" against ", "<br>against ")
        for match in matches_in(rows)
    ]
    figure = go.Figure(_bars(rows, names))
    return _finish(figure, judge).update_layout(showlegend=False)


def by_label(figures: pd.DataFrame, match: Match, judge: str) -> go.Figure:
    """The paper's Figure 3. A method that faces the plain agent stands beside its control."""
    name, versus = match
    matches = [match]
    if versus == PLAIN.name and name in METHODS:
        matches.append((METHODS[name].control.name, versus))
    figure = go.Figure()
    for one in matches:
        rows = rates_of(figures, *one).reset_index()
        figure.add_trace(_bars(rows, list(map(label_name, rows["label"]))))
        figure.data[-1].name = escape(match_name(*one))
    return _finish(figure, judge).update_layout(showlegend=True)


def _bars(rows: pd.DataFrame, names: list[str]) -> go.Bar:
    return go.Bar(
        y=names,
        x=rows["value"] - _EVEN,
        base=_EVEN,
        orientation="h",
        marker_color=[MAIN if name in METHODS else CONTROL for name in rows["entrant"]],
        error_x=error_bars(rows),
        customdata=rows[["entrant", "versus", "label"]].to_numpy().tolist(),
        hovertext=described(rows, ".0%"),
        hoverinfo="text",
        unselected_marker_opacity=1,
    )


def _finish(figure: go.Figure, judge: str) -> go.Figure:
    figure.add_vline(_EVEN, line={"color": CONTROL, "width": 1})
    figure.update_xaxes(title=f"Win rate ({judge})", tickformat=".0%", range=[0, 1.01], dtick=0.25)
    figure.update_yaxes(autorange="reversed")
    return finish(figure, 460).update_layout(hovermode="closest")
