"""A concept's report: accuracy by layer, and the dose-response curve."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.charts import style
from tomviz.concepts.findings import Report
from tomviz.concepts.testing import EDITS
from tomviz.core.probe import METHODS

_LINES = ((style.MAIN, "solid"), (style.CONTROL, "dot"), (style.OTHER, "dash"))


def accuracy_by_layer(report: Report) -> go.Figure:
    figure = go.Figure()
    for (method, title), look in zip(METHODS.items(), _LINES, strict=True):
        _add_line(
            figure, report.probes[report.probes["method"] == method], "layer", title, look, ".0%"
        )
    figure.update_yaxes(title="Held-out texts labelled rightly", tickformat=".0%", range=[0, 1.03])
    return style.finish(figure.update_xaxes(title="Layer"), 320)


def dose_response(report: Report) -> go.Figure:
    """Prompting has no strength, so it is a level line."""
    figure, rows = go.Figure(), report.dose_response
    unedited = pd.DataFrame([{"strength": 0, "value": 0, "low": 0, "high": 0, "n": rows["n"][0]}])
    ends = [rows["strength"].min(), rows["strength"].max()]
    for edit, look in zip(list(EDITS)[1:], _LINES, strict=True):
        own = rows[rows["edit"] == edit]
        own = (
            own.iloc[[0, 0]].assign(strength=ends) if len(own) == 1 else pd.concat([own, unedited])
        )
        _add_line(figure, own.sort_values("strength"), "strength", EDITS[edit], look, "z.2f")
    figure.update_yaxes(title="Shift to the positive, in nats a token")
    return style.finish(figure.update_xaxes(title="Strength", dtick=1), 320)


def _add_line(
    figure: go.Figure, rows: pd.DataFrame, x: str, title: str, look: tuple[str, str], spec: str
) -> None:
    figure.add_trace(style.band(rows[x], rows, look[0]))
    figure.add_scatter(
        x=rows[x].tolist(),
        y=rows["value"].tolist(),
        name=title,
        mode="lines",
        line={"color": look[0], "dash": look[1]},
        hovertext=style.described(rows, spec),
        hoverinfo="x+text",
    )
