"""A study's line and bar charts."""

from collections.abc import Sequence
from html import escape
from itertools import cycle

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.belief.study.comparison import by_depth, names_of
from tomviz.belief.study.estimates import Headline, Measure, cells, errors
from tomviz.belief.study.result import FALSE_BELIEF, NET, OTHER_STORY, TRUE_BELIEF, Study
from tomviz.core import style
from tomviz.core.style import rate_bars

_PREDICTOR_LINES = {
    "anchored": (style.TRUE_BELIEF, "solid"),
    "ridge": (style.OTHER, "solid"),
    "mean_shift": (style.CONTROL, "dash"),
    "no_change": (style.CONTROL, "dot"),
}
_CURVES_PER_ROW = 4


def colour_of(effect: str) -> str:
    """The paper's edit stands out, and all that it is compared with is grey."""
    return style.TRUE_BELIEF if effect in (NET.name, NET.edit) else style.CONTROL


def headline_bars(head: Headline) -> go.Figure:
    """The held-out flip rate of the edit, its control and each reference."""
    rates = ((head.labels[name], own, colour_of(name)) for name, own in head.flips.items())
    return rate_bars(rates, f"Answers flipped (n = {head.net_flip.n})")


def depth_lines(studies: Sequence[Study], kind: str) -> go.Figure:
    """Each study's net flips by relative depth. A dotted line aims at other stories' views."""
    figure, colours = go.Figure(), dict(zip(names_of(studies), cycle(style.SERIES)))
    for effect, dash in ((NET, "solid"), (OTHER_STORY, "dot")):
        table = by_depth(studies, kind, effect.name)
        for name, colour in colours.items() if len(table) else ():
            rows = table[table["study"] == name]
            if effect == NET:
                figure.add_trace(style.band(rows["depth"], rows, colour))
            tips = zip(rows["layer"], style.described(rows), strict=True)
            figure.add_scatter(
                x=rows["depth"].tolist(),
                y=rows["value"].tolist(),
                name=escape(name),
                showlegend=effect == NET,
                mode="lines+markers",
                line={"color": colour, "dash": dash, "width": 2.5},
                hovertext=[f"{effect.label}, layer {layer}: {rate}" for layer, rate in tips],
                hoverinfo="text",
            )
    figure.update_xaxes(title="Depth in the model", tickformat=".0%", range=[0, 1.02])
    return style.finish(figure.update_yaxes(title="Net flips", tickformat=".0%"), 440)


def error_lines(study: Study) -> go.Figure:
    """Held-out projection error by layer, against the two baselines."""
    figure, table = go.Figure(), errors(study)
    names = {kind: f"{escape(kind.capitalize())} projection" for kind in study.projections}
    for predictor, name in (names | {"mean_shift": "Mean shift", "no_change": "No change"}).items():
        colour, dash = _PREDICTOR_LINES.get(predictor, (style.MAIN, "solid"))
        rows = table[table["predictor"] == predictor]
        figure.add_trace(style.band(rows["layer"], rows, colour))
        figure.add_scatter(
            x=rows["layer"].tolist(),
            y=rows["value"].tolist(),
            name=name,
            mode="lines" if len(rows) > 1 else "markers",
            line={"color": colour, "dash": dash, "width": 2.5},
            hovertext=style.described(rows, ".3f"),
            hoverinfo="name+text",
        )
    figure.update_xaxes(title="Layer")
    figure.update_yaxes(title="Relative error (lower is better)", rangemode="tozero")
    return style.finish(figure.update_layout(hovermode="x unified"), 380)


def flip_curves(study: Study, kind: str, layers: Sequence[int]) -> go.Figure:
    """Flips over α for the edit and its control, a panel a layer: the paper's Figures 4 to 6."""
    n_columns = min(len(layers), _CURVES_PER_ROW)
    n_rows = -(-len(layers) // n_columns)
    figure = make_subplots(
        n_rows,
        n_columns,
        shared_yaxes="all",
        shared_xaxes="all",
        subplot_titles=[f"Layer {layer}" for layer in layers],
        vertical_spacing=0.25 / n_rows,
    )
    for effect, width, symbol in ((TRUE_BELIEF, 3, "circle"), (FALSE_BELIEF, 2, "square")):
        table, colour = cells(study, kind, effect, Measure.FLIPS), colour_of(effect.name)
        for panel, layer in enumerate(layers):
            rows = table[table["layer"] == layer]
            line = go.Scatter(
                x=rows["alpha"].tolist(),
                y=rows["value"].tolist(),
                name=effect.label,
                showlegend=panel == 0,
                hovertext=style.described(rows),
                hovertemplate="α %{x}: %{hovertext}",
                mode="lines+markers",
                line={"color": colour, "width": width},
                marker={"symbol": symbol, "size": 6},
            )
            row, column = np.add(divmod(panel, n_columns), 1).tolist()
            figure.add_traces([style.band(rows["alpha"], rows, colour), line], row, column)
    figure.update_xaxes(
        type="log", autorange="reversed", nticks=5, exponentformat="power", minorloglabels="none"
    )
    figure.update_xaxes(title=style.ALPHA_TITLE, row=n_rows, col=(n_columns + 1) // 2)
    figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    figure.update_yaxes(title="Flipped", col=1)
    figure.update_annotations(font_size=14)
    height = 170 + 170 * n_rows
    return style.finish(figure, height).update_layout(legend_y=1 + 30 / (height - 120), margin_t=64)
