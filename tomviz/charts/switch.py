"""The "noticed it" direction beside its controls, over a test set and live in one story."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from tomviz.artifacts.kinds.switch import Switch
from tomviz.charts import style
from tomviz.charts.live_edit import share_lines
from tomviz.charts.style import Options
from tomviz.perspective.switch.findings import EDIT_NAMES, TOWARD, flip_rates
from tomviz.perspective.switch.steering import DIRECTION

_COLOURS = {"missed": style.TRUE_BELIEF, "noticed": style.FALSE_BELIEF}


def switch_bars(switch: Switch) -> go.Figure:
    """Held-out flips each way, for the direction and for each control."""
    figure, rates = go.Figure(), flip_rates(switch)
    for ending, name in TOWARD.items():
        rows = rates[rates["ending"] == ending]
        figure.add_bar(
            x=rows["value"].tolist(),
            y=[escape(EDIT_NAMES[edit]) for edit in rows["edit"]],
            name=name,
            orientation="h",
            marker_color=_COLOURS[ending],
            error_x={**style.error_bars(rows), "thickness": 2, "color": "#6B7079"},
            hovertext=style.described(rows),
            hoverinfo="name+text",
        )
    figure.update_xaxes(title="Answers flipped", range=[0, 1], tickformat=".0%", showgrid=True)
    return style.finish(figure.update_yaxes(autorange="reversed"), 340)


def push_curve(rows: pd.DataFrame, push: float, label: str) -> Options:
    """The share of the answer `label` at every push. `rows` are of one story."""
    shares = rows.pivot_table("share", "push", "edit", sort=False).sort_index()
    lines = [
        (EDIT_NAMES[edit], shares[edit].tolist(), edit == DIRECTION) for edit in shares.columns
    ]
    titles = ("← toward missing it · toward noticing it →", f"Share of “{label}”")
    return share_lines(lines, shares.index.tolist(), push, titles)
