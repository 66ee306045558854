"""How accuracy falls as more answers have to be right together."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from tomviz.core.style import CONTROL, SERIES, described, error_bars, finish
from tomviz.evaluation.result import NO_MODEL
from tomviz.evaluation.tables.entries import OURS, Entry

_NUDGE = 0.025  # between lines, so that their intervals don't hide each other
_TICK_LETTERS = 8  # to a line, so that four steps fit side by side on a phone


def ladder(entries: Sequence[Entry]) -> go.Figure:
    """Our rows as lines, with the baselines in grey, and the published ALL scores as marks."""
    steps, figure = entries[0].task.ladder, go.Figure()
    own = [entry for entry in entries if entry.source == OURS and not entry.is_control]
    hues, dashes = cycle(SERIES), cycle(("dash", "dot"))
    for place, entry in enumerate(own):
        rows = pd.DataFrame(vars(entry.scores[metric]) for metric in steps)
        is_plain = entry.model == NO_MODEL
        figure.add_scatter(
            x=rows.index + _NUDGE * (place - len(own) / 2),
            y=rows["value"],
            error_y=error_bars(rows),
            name=escape(entry.name),
            mode="lines+markers",
            line={"color": CONTROL, "dash": next(dashes)} if is_plain else {"color": next(hues)},
            hovertext=[f"{escape(entry.name)}<br>{text}" for text in described(rows, ".1f")],
            hoverinfo="text",
        )
    theirs = [entry for entry in entries if entry.source != OURS]
    figure.add_scatter(
        x=[list(steps).index("all") + 0.2] * len(theirs),
        y=[entry.value("all") for entry in theirs],
        name="Published",
        mode="markers+text",
        text=[entry.model if entry.method == "Human" else "" for entry in theirs],
        textposition="top center",
        marker={"color": CONTROL, "symbol": "diamond-open", "size": 9},
        hovertext=[f"{entry.name}<br>{entry.value('all')}" for entry in theirs],
        hoverinfo="text",
    )
    names = ["<br>".join(wrap(name, _TICK_LETTERS)) for name in steps.values()]
    ticks = {"tickvals": list(range(len(steps))), "ticktext": names, "tickangle": 0}
    figure.update_xaxes(**ticks, range=[-0.3, len(steps) - 0.4], zeroline=False)
    figure.update_yaxes(title="Right (%)", range=[-2, 102])
    return finish(figure, 520).update_layout(hovermode="closest", legend_maxheight=0.45)
