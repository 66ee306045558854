"""The layer × α map with its per-layer sum: the paper's Figure 3."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.belief.study.estimates import Measure, cells, layers_spelling_answer
from tomviz.belief.study.figures import colour_of
from tomviz.belief.study.result import FALSE_BELIEF, TRUE_BELIEF, Effect, Study
from tomviz.core import style

MATCHED = "matched"  # a reference's one column: it ran at the α that the other folds chose
MAY_PASTE = "Above: may only paste the answer in"

_SMALLEST_REACH = 0.1  # or noise in a map with no effect would look vivid
_BESIDE = {TRUE_BELIEF: FALSE_BELIEF, FALSE_BELIEF: TRUE_BELIEF}


def reach_of(studies: Iterable[Study], kind: str, effect: Effect, measure: Measure) -> float:
    """The colour scale that those studies' maps can share."""
    values = (cells(study, kind, effect, measure)["value"].abs().max() for study in studies)
    return max(_SMALLEST_REACH, *values)


def heatmap(
    study: Study,
    kind: str,
    effect: Effect,
    measure: Measure,
    reach: float,
    chosen: tuple[int, float] | None = None,
) -> go.Figure:
    """Colours span ±`reach`. Each cell's `customdata` is its (layer, α) as text."""
    layers, table = list(study.manifest.layers), cells(study, kind, effect, measure)
    table = table.assign(column=table["alpha"].map("{:g}".format) if effect.swept else MATCHED)
    columns = list(dict.fromkeys(table["column"]))[::-1]
    figure = make_subplots(
        cols=2, shared_yaxes=True, column_widths=[0.78, 0.22], horizontal_spacing=0.03
    )
    x, y = table["column"].map(columns.index), table["layer"].map(layers.index)
    figure.add_trace(_colours(x, y, table["value"], measure, reach), 1, 1)

    tips = [f"Layer {layer}, α {column}" for layer, column in table[["layer", "column"]].to_numpy()]
    for shown in filter(None, (effect, _BESIDE.get(effect))):
        rows = table if shown is effect else cells(study, kind, shown, measure)
        tips = [
            f"{a}<br>{escape(shown.label)}: {b}"
            for a, b in zip(tips, style.described(rows), strict=True)
        ]
        figure.add_trace(_sums(rows, layers, shown), 1, 2)
    # Plotly reports no clicks on a heatmap, so invisible points take them.
    points = go.Scatter(
        x=x.tolist(),
        y=y.tolist(),
        mode="markers",
        marker={"symbol": "square", "size": 12, "color": "rgba(0,0,0,0)"},
        customdata=table[["layer", "column"]].astype(str).to_numpy().tolist(),
        hovertext=tips,
        hoverinfo="text",
        showlegend=False,
    )
    figure.add_trace(points, 1, 1)

    _mark_pasting(figure, [layers.index(layer) for layer in layers_spelling_answer(study)])
    if chosen and chosen[0] in layers:
        column = f"{chosen[1]:g}" if effect.swept else MATCHED
        if column in columns:
            _outline(figure, columns.index(column), layers.index(chosen[0]))
    ticks = range(0, len(layers), -(-len(layers) // 16))
    figure.update_xaxes(
        title=style.ALPHA_TITLE if effect.swept else "α, as chosen on other stories",
        tickvals=list(range(len(columns))),
        ticktext=columns,
        range=[-0.5, len(columns) - 0.5],
        zeroline=False,
        col=1,
    )
    figure.update_xaxes(title="Sum over α", nticks=4, tickangle=0, zeroline=True, col=2)
    figure.update_yaxes(range=[-0.5, len(layers) - 0.5], showgrid=False, zeroline=False)
    figure.update_yaxes(
        title="Layer", tickvals=list(ticks), ticktext=[layers[i] for i in ticks], col=1
    )
    figure.update_layout(hovermode="closest", hoverdistance=-1, showlegend=True)
    return style.finish(figure, 520)


def _colours(
    x: pd.Series, y: pd.Series, z: pd.Series, measure: Measure, reach: float
) -> go.Heatmap:
    off_choice = measure is Measure.OFF_CHOICE
    low, high = (
        (style.CONTROL, style.OTHER) if off_choice else (style.FALSE_BELIEF, style.TRUE_BELIEF)
    )
    return go.Heatmap(
        x=x.tolist(),
        y=y.tolist(),
        z=z.tolist(),
        zmin=-reach,
        zmax=reach,
        colorscale=[[0, low], [0.5, style.FAINT], [1, high]],
        colorbar={"tickformat": ".0%", "thickness": 12, "outlinewidth": 0},
        xgap=1,
        ygap=1,
        hoverinfo="skip",
    )


def _sums(rows: pd.DataFrame, layers: list[int], effect: Effect) -> go.Bar:
    sums = rows.groupby("layer")["value"].sum()
    return go.Bar(
        x=sums.tolist(),
        y=[layers.index(layer) for layer in sums.index],
        text=sums.index.tolist(),
        textposition="none",
        orientation="h",
        name=escape(effect.label),
        marker_color=colour_of(effect.name),
        hovertemplate="Layer %{text}: %{x:.2f}<extra></extra>",
    )


def _mark_pasting(figure: go.Figure, rows: list[int]) -> None:
    if rows:
        line = {"color": style.OTHER, "dash": "dash", "width": 2}
        y = min(rows) - 0.5
        figure.add_hline(y, col=1, line=line, opacity=1, name=MAY_PASTE, showlegend=True)


def _outline(figure: go.Figure, x: int, y: int) -> None:
    corners = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
    figure.add_shape(type="rect", line={"color": style.CHOSEN, "width": 3}, opacity=1, **corners)
