"""Charts of one story's live edit."""

from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.charts import style
from tomviz.evaluation.findings import EFFECT_NAMES
from tomviz.perspective.effects import Effect
from tomviz.perspective.tuning import Curve

_SHOWN = [effect for effect in Effect if effect is not Effect.NET]


def answer_bars(curve: Curve, alpha: float) -> go.Figure:
    """Both answers' probabilities before the edit, after it, and after each control."""
    at = curve.at(alpha)
    rows = pd.DataFrame([curve.unedited, *(at.loc[effect.edit] for effect in _SHOWN)])
    labels = ["Before", f"<b>{EFFECT_NAMES[_SHOWN[0]]}</b>", *map(EFFECT_NAMES.get, _SHOWN[1:])]
    noticed, missed = (np.exp(rows[c].astype(float)) for c in ("logp_noticed", "logp_missed"))
    if_noticed, if_missed = (escape(label, quote=False) for label in curve.labels)
    parts = (
        (f"“{if_missed}” (false belief)", missed, style.FALSE_BELIEF),
        (f"“{if_noticed}” (true belief)", noticed, style.TRUE_BELIEF),
        ("Other words", 1 - noticed - missed, style.FAINT),
    )
    figure = go.Figure()
    for name, probability, colour in parts:
        figure.add_bar(
            x=probability.tolist(),
            y=labels,
            name=name,
            orientation="h",
            marker_color=colour,
            texttemplate="" if colour == style.FAINT else "%{x:.0%}",
            textposition="inside",
            textangle=0,
            textfont={"color": "white", "size": 14},
            hovertemplate="%{x:.1%}",
        )
    figure.update_xaxes(title="Probability of the next word", tickformat=".0%", range=[0, 1])
    figure.update_yaxes(autorange="reversed")
    figure.update_layout(barmode="stack", uniformtext={"minsize": 12, "mode": "hide"})
    return style.finish(figure, 380)


def alpha_curve(curve: Curve, alpha: float) -> go.Figure:
    """The true-belief answer's share over α, for the edit and each control."""
    figure = go.Figure()
    for effect in _SHOWN:
        rows = curve.rows[curve.rows["edit"] == effect.edit]
        figure.add_scatter(
            x=rows["alpha"].tolist(),
            y=rows["share"].tolist(),
            name=EFFECT_NAMES[effect],
            hovertemplate="%{y:.1%}",
            **style.line_of(effect),
        )
    figure.add_hline(
        0.5,
        line={"color": style.CONTROL, "width": 1},
        annotation_text="flips above this line",
        annotation_position="top left",
    )
    figure.add_vline(alpha, line={"color": "#E6B800", "width": 3}, opacity=0.8)
    ticks = curve.rows["alpha"].unique()[::4].tolist()
    figure.update_xaxes(
        title=style.ALPHA_TITLE,
        type="log",
        autorange="reversed",
        tickvals=ticks,
        ticktext=[f"{tick:g}" for tick in ticks],
    )
    figure.update_yaxes(title="True-belief answer's share", tickformat=".0%", range=[-0.02, 1.02])
    return style.finish(figure.update_layout(hovermode="x unified"), 380)
