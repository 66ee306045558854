"""Patching between two prompts, and what attention heads look at."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.core import style
from tomviz.core.patching import Patched

MLP = -1
"""In a map of heads, the number that stands for a layer's MLP."""

_SMALLEST_REACH = 0.1  # or noise in a map with no effect would look vivid
_TITLES = {"moved": "Patched", "noise": "Control: noise of the same size"}
_BAR = {"tickformat": ".0%", "thickness": 12, "outlinewidth": 0}


def patch_map(patched: Patched) -> go.Figure:
    """Layers by heads or by tokens, beside the same map for noise."""
    table, across = patched.table, "head" if patched.by == "head" else "position"
    columns = table.drop_duplicates(across).sort_values(across)
    if across == "head":
        names = ["MLP" if own == MLP else str(own) for own in columns["head"]]
        told = ["MLP" if own == MLP else f"head {own}" for own in columns["head"]]
    else:
        names = told = _shown(columns["token"])
    figure = make_subplots(
        cols=2, shared_yaxes=True, subplot_titles=list(_TITLES.values()), horizontal_spacing=0.03
    )
    for column, measure in enumerate(_TITLES, start=1):
        grid = table.pivot_table(measure, "layer", across)
        cells = go.Heatmap(
            z=grid.to_numpy().tolist(),
            y=grid.index.astype(str).tolist(),
            text=[[f"Layer {layer}, {name}" for name in told] for layer in grid.index],
            hovertemplate="%{text}: %{z:.1%}<extra></extra>",
            coloraxis="coloraxis",
            xgap=1,
            ygap=1,
        )
        figure.add_trace(cells, 1, column)
        if "exact" in table and not table["exact"].all():
            figure.add_trace(
                exact_dots(table.pivot_table("exact", "layer", across), cells.y), 1, column
            )
    _label_columns(figure, names, table.pivot_table("moved", "layer", across).to_numpy(), 32)
    if across == "head":
        figure.update_xaxes(title="Head", tickangle=0)
    figure.update_yaxes(type="category", showgrid=False).update_yaxes(title="Layer", col=1)
    reach = max(table[list(_TITLES)].abs().max(axis=None), _SMALLEST_REACH)
    figure.update_coloraxes(
        cmin=-reach,
        cmax=reach,
        colorscale=[[0, style.FALSE_BELIEF], [0.5, style.FAINT], [1, style.TRUE_BELIEF]],
        colorbar={"title": "Share of<br>the gap<br> ", **_BAR},
    )
    return style.finish(figure.update_annotations(font_size=14), 520)


def exact_dots(is_exact: pd.DataFrame, layers: Sequence[object]) -> go.Scatter:
    """A dot on each cell of a map that is no estimate. `layers` are its rows' places."""
    rows, columns = np.nonzero(is_exact.to_numpy(float) == 1)
    marker = {"size": 4, "color": style.CHOSEN}
    return go.Scatter(
        x=columns.tolist(),
        y=[layers[at] for at in rows.tolist()],
        mode="markers",
        marker=marker,
        hoverinfo="skip",
        showlegend=False,
    )


def attention_map(weights: np.ndarray, rows: Sequence[str], keys: Sequence[str]) -> go.Figure:
    """`weights` is [rows, keys]."""
    names, labels = _shown(keys), _shown(rows)
    cells = go.Heatmap(
        z=weights.tolist(),
        text=[[f"{label} → {name}" for name in names] for label in labels],
        hovertemplate="%{text}: %{z:.1%}<extra></extra>",
        zmin=0,
        colorscale=[[0, style.FAINT], [1, style.MAIN]],
        colorbar={"title": "Attention", **_BAR},
        ygap=1,
    )
    figure = go.Figure(cells)
    _label_columns(figure, names, weights, 60)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    figure.update_yaxes(**ticks, autorange="reversed", showgrid=False, zeroline=False)
    return style.finish(figure, min(240 + 22 * len(rows), 1200))


def _label_columns(figure: go.Figure, names: Sequence[str], cells: np.ndarray, room: int) -> None:
    """Where there is no room for every name, the columns with the strongest cells come first."""
    apart, named = -(-len(names) // room), list[int]()
    for column in np.argsort(-np.abs(cells).max(0)).tolist():
        if all(abs(column - other) >= apart for other in named):
            named.append(column)
    figure.update_xaxes(tickvals=named, ticktext=[names[at] for at in named], tickangle=-60)
    figure.update_xaxes(showgrid=False, zeroline=False, tickfont_size=12)


def _shown(tokens: Sequence[str]) -> list[str]:
    return [escape(token.replace("\n", "⏎").strip(), quote=False) or "␣" for token in tokens]
