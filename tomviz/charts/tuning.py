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
_HEIGHT = 380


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
    bars = [
        {
            "type": "bar",
            "x": probability.tolist(),
            "y": labels,
            "name": name,
            "orientation": "h",
            "marker": {"color": colour},
            "texttemplate": "" if colour == style.FAINT else "%{x:.0%}",
            "textposition": "inside",
            "textangle": 0,
            "textfont": {"color": "white", "size": 14},
            "hovertemplate": "%{x:.1%}",
        }
        for name, probability, colour in parts
    ]
    return style.at_once(
        bars,
        _HEIGHT,
        x={"title": {"text": "Probability of the next word"}, "tickformat": ".0%", "range": [0, 1]},
        y={"autorange": "reversed"},
        barmode="stack",
        uniformtext={"minsize": 12, "mode": "hide"},
    )


def alpha_curve(curve: Curve, alpha: float) -> go.Figure:
    """The true-belief answer's share over α, for the edit and each control."""
    by_edit = curve.rows.groupby("edit")[["alpha", "share"]]
    lines = [
        {
            "type": "scatter",
            "x": (rows := by_edit.get_group(effect.edit))["alpha"].tolist(),
            "y": rows["share"].tolist(),
            "name": EFFECT_NAMES[effect],
            "hovertemplate": "%{y:.1%}",
            **style.line_of(effect),
        }
        for effect in _SHOWN
    ]
    even = {"xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
    chosen = {"yref": "paper", "x0": alpha, "x1": alpha, "y0": 0, "y1": 1, "opacity": 0.8}
    label = {"text": "flips above this line", "textposition": "start", "yanchor": "bottom"}
    ticks = curve.rows["alpha"].unique()[::4].tolist()
    return style.at_once(
        lines,
        _HEIGHT,
        x={
            "title": {"text": style.ALPHA_TITLE},
            "type": "log",
            "autorange": "reversed",
            "tickvals": ticks,
            "ticktext": [f"{tick:g}" for tick in ticks],
        },
        y={
            "title": {"text": "True-belief answer's share"},
            "tickformat": ".0%",
            "range": [-0.02, 1.02],
        },
        shapes=[
            {"type": "line", **even, "line": {"color": style.CONTROL, "width": 1}, "label": label},
            {"type": "line", **chosen, "line": {"color": "#E6B800", "width": 3}},
        ],
        hovermode="x unified",
    )
