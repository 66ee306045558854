"""Where a belief is: patching maps, the logit lens and probes, each by layer."""

from collections.abc import Sequence
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.artifacts.kinds.trace import Trace
from tomviz.charts import style
from tomviz.perspective.endings import EVENT, PERCEPT
from tomviz.perspective.tracing import findings
from tomviz.perspective.tracing.patching import StoryTrace

_HEIGHT = 480
_PROBE_LINES = {
    "probe": ("Probe", style.TRUE_BELIEF, "solid"),
    "shuffled": ("Shuffled labels", style.CONTROL, "dot"),
    "words": ("Words alone", style.CONTROL, "dash"),
}


def word_map(trace: StoryTrace) -> go.Figure:
    """Layers by words, and then the noise control. A layer not yet patched shows its nearest."""
    figure = make_subplots(
        cols=2, shared_yaxes=True, column_widths=[0.95, 0.05], horizontal_spacing=0.02
    )
    gap, words = trace.noticed - trace.missed, [escape(word) for word in trace.words]
    for column, rows in enumerate((trace.patches, trace.noise.assign(place=0)), start=1):
        if len(rows):
            grid = rows.pivot_table("moved", "layer", "place")
            grid = grid.reindex(trace.layers, method="nearest")
            figure.add_trace(_cells(grid, words if column == 1 else ["noise"]), 1, column)
    percept = trace.patches.loc[trace.patches["part"].isin([PERCEPT, EVENT]), "place"]
    if len(percept) < len(trace.patches):
        figure.add_vline(percept.max() + 0.5, col=1, line={"color": style.CONTROL, "dash": "dot"})
    for column, names in enumerate((words, ["Noise"]), start=1):
        ticks = {"tickvals": list(range(len(names))), "ticktext": names, "tickangle": -60}
        figure.update_xaxes(**ticks, range=[-0.5, len(names) - 0.5], zeroline=False, col=column)
    strongest = trace.patches["moved"].abs().max()
    return _finish_map(figure, max(strongest, findings.LEAST_GAP, gap / 2), trace.layers)


def part_map(trace: Trace) -> go.Figure:
    """Layers by story parts, averaged over stories, beside noise of each patch's size."""
    titles = {"moved": "Patched", "noise": "Control: noise"}
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=list(titles.values()))
    for column, name in enumerate(titles, start=1):
        grid = findings.by_part(trace, name).pivot_table("value", "layer", "part", sort=False)
        parts = [escape(part) for part in grid.columns]
        figure.add_trace(_cells(grid, parts), 1, column)
        figure.update_xaxes(tickvals=list(range(len(parts))), ticktext=parts, col=column)
    figure.update_annotations(font_size=14).update_xaxes(zeroline=False, tickangle=-40)
    return _finish_map(figure, max(findings.LEAST_GAP, findings.gap_of(trace)), list(grid.index))


def lens_lines(lens: pd.DataFrame) -> go.Figure:
    """What each layer's last token would answer, after each ending."""
    figure = go.Figure()
    has_both = lens["noticed"].notna().any()
    colours = {"noticed": style.TRUE_BELIEF} if has_both else {}
    for ending, colour in (colours | {"missed": style.FALSE_BELIEF}).items():
        figure.add_scatter(
            x=lens[ending].tolist(),
            y=lens["layer"].tolist(),
            name=ending.capitalize() if has_both else "As told",
            line={"color": colour, "width": 2.5},
            hovertemplate="Layer %{y}: %{x:+.2f}",
        )
    answer = "the new state" if has_both else "a wrong answer"
    figure.update_xaxes(title=f"Logit lens:<br>log-odds of {answer}", zeroline=True)
    return style.finish(figure.update_yaxes(title="Layer", zeroline=False), _HEIGHT)


def probe_lines(trace: Trace, target: str) -> go.Figure:
    assert trace.probes is not None
    figure, probes = go.Figure(), trace.probes[trace.probes["target"] == target]
    for method, (name, colour, dash) in _PROBE_LINES.items():
        rows = probes[probes["method"] == method]
        figure.add_trace(style.band(rows["layer"], rows, colour))
        figure.add_scatter(
            x=rows["layer"].tolist(),
            y=rows["value"].tolist(),
            name=name,
            mode="lines",
            line={"color": colour, "dash": dash, "width": 2.5},
            hovertext=style.described(rows),
            hoverinfo="name+text",
        )
    figure.update_xaxes(title="Layer")
    figure.update_yaxes(title="Right, held out", tickformat=".0%", range=[0.35, 1.02])
    return style.finish(figure.update_layout(hovermode="x unified"), 340)


def _cells(grid: pd.DataFrame, names: Sequence[str]) -> go.Heatmap:
    return go.Heatmap(
        z=grid.to_numpy().tolist(),
        text=[[f"{name}, layer {layer}" for name in names] for layer in grid.index],
        hovertemplate="%{text}: %{z:+.2f}<extra></extra>",
        coloraxis="coloraxis",
        xgap=1,
        ygap=1,
    )


def _finish_map(figure: go.Figure, reach: float, layers: Sequence[int]) -> go.Figure:
    ticks = range(0, len(layers), -(-len(layers) // 16))
    figure.update_yaxes(showgrid=False, zeroline=False, range=[-0.5, len(layers) - 0.5])
    figure.update_yaxes(
        title="Layer", tickvals=list(ticks), ticktext=[layers[i] for i in ticks], col=1
    )
    figure.update_coloraxes(
        cmin=-reach,
        cmax=reach,
        colorscale=[[0, style.FALSE_BELIEF], [0.5, style.FAINT], [1, style.TRUE_BELIEF]],
        colorbar={"title": "Log-odds", "thickness": 12, "outlinewidth": 0},
    )
    return style.finish(figure, _HEIGHT)
