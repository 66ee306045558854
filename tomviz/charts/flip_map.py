"""One story's answer at every layer and α, beside its control."""

from html import escape

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.artifacts.kinds.study import FALSE_BELIEF, TRUE_BELIEF
from tomviz.charts import style
from tomviz.perspective.live import FlipMap

_PANELS = (TRUE_BELIEF, FALSE_BELIEF)


def flip_maps(found: FlipMap) -> go.Figure:
    """Colour is the true-belief answer's share, and a dot marks each flip."""
    titles = [effect.label for effect in _PANELS]
    figure = make_subplots(
        cols=2, shared_yaxes=True, horizontal_spacing=0.06, subplot_titles=titles
    )
    for column, effect in enumerate(_PANELS, 1):
        rows = found.rows[found.rows["edit"] == effect.edit]
        rows = rows.sort_values(["layer", "alpha"], ascending=[True, False])
        x, y = rows["alpha"].map("{:g}".format), rows["layer"].astype(str)
        tip = f"Layer %{{y}}, α %{{x}}<br>“{escape(found.labels[0])}”: %{{z:.0%}}<extra></extra>"
        shares = go.Heatmap(
            x=x.tolist(),
            y=y.tolist(),
            z=rows["share"].tolist(),
            coloraxis="coloraxis",
            xgap=1,
            ygap=1,
            hovertemplate=tip,
        )
        flips = go.Scatter(
            x=x[rows["flipped"]].tolist(),
            y=y[rows["flipped"]].tolist(),
            mode="markers",
            marker={"color": "white", "size": 7, "line": {"color": "black", "width": 1}},
            hoverinfo="skip",
            showlegend=False,
        )
        figure.add_traces([shares, flips], 1, column)
    figure.update_xaxes(title="α (harder →)", type="category", range=[-0.5, x.nunique() - 0.5])
    figure.update_yaxes(type="category", showgrid=False, range=[-0.5, y.nunique() - 0.5])
    figure.update_yaxes(title="Layer", col=1)
    figure.update_annotations(font_size=13)
    figure.update_coloraxes(
        cmin=0,
        cmax=1,
        colorscale=[[0, style.FALSE_BELIEF], [0.5, style.FAINT], [1, style.TRUE_BELIEF]],
        colorbar={"tickformat": ".0%", "thickness": 12, "outlinewidth": 0},
        colorbar_orientation="h",
        colorbar_y=1.08,
    )
    return style.finish(figure, 520)
