"""Charts of one story's live edit.

These are ECharts options, since Streamlit redraws those in place and builds a Plotly chart anew.
"""

from itertools import cycle

import numpy as np

from tomviz.artifacts.kinds.study import TRUE_BELIEF
from tomviz.charts import style
from tomviz.charts.study import colour_of
from tomviz.charts.style import Options
from tomviz.perspective.live import Curve

# Controls share one colour, so their dashes and markers tell them apart.
_DASHES = ("solid", "solid", [2, 3], [12, 6], [8, 3, 2, 3], [5, 5])
_SYMBOLS = ("circle", "rect", "triangle", "emptyDiamond", "emptyTriangle", "emptyRect", "diamond")
_LEAST_LABELLED = 12  # percent, below which a bar is narrower than its label
_TEXT = {"fontSize": 14}
_NAMED: Options = {"nameLocation": "middle", "nameGap": 28, "nameTextStyle": _TEXT}
_PERCENT = {"min": 0, "max": 100, "axisLabel": {"formatter": "{value}%", **_TEXT}, **_NAMED}


def answer_bars(curve: Curve, alpha: float) -> Options:
    """Both answers' probabilities before the edit, after it, and after each control."""
    at = curve.at(alpha)
    rows = [curve.unedited, *(at[effect.edit] for effect in curve.effects)]
    noticed, missed = 100 * np.exp([(row["logp_noticed"], row["logp_missed"]) for row in rows]).T
    if_noticed, if_missed = curve.labels
    segments = (
        (f"“{if_missed}” (false belief)", missed, style.FALSE_BELIEF),
        (f"“{if_noticed}” (true belief)", noticed, style.TRUE_BELIEF),
        ("Other words", 100 - noticed - missed, style.FAINT),
    )
    bars = [
        {
            "type": "bar",
            "stack": "all",
            "name": name,
            "color": colour,
            "label": {"formatter": "%.0f%%", "color": "white", **_TEXT},
            "data": [
                {"value": one, "label": {"show": colour != style.FAINT and one >= _LEAST_LABELLED}}
                for one in percents.tolist()
            ],
        }
        for name, percents, colour in segments
    ]
    edit, *controls = (effect.label for effect in curve.effects)
    names = ["Before", {"value": edit, "textStyle": {"fontWeight": "bold"}}, *controls]
    x = {"name": "Probability of the next word", "interval": 50, **_PERCENT}
    return _chart(bars, x, {"type": "category", "data": names, "inverse": True, "axisLabel": _TEXT})


def alpha_curve(curve: Curve, alpha: float) -> Options:
    """The true-belief answer's share over α, for the edit and each control."""
    stops = {f"{one:g}": curve.at(one) for one in sorted(set(curve.rows["alpha"]), reverse=True)}
    lines: list[Options] = [
        {
            "type": "line",
            "name": effect.label,
            "data": [100 * at[effect.edit]["share"] for at in stops.values()],
            "color": colour_of(effect.name),
            "lineStyle": {"type": dash, "width": 3 if effect == TRUE_BELIEF else 2},
            "symbol": symbol,
        }
        for effect, dash, symbol in zip(curve.effects, cycle(_DASHES), cycle(_SYMBOLS))
    ]
    label = {"formatter": "flips above this line", "position": "insideStartTop"}
    even = {"yAxis": 50, "lineStyle": {"color": style.CONTROL}, "label": label}
    chosen = {"xAxis": f"{alpha:g}", "lineStyle": {"color": "#E6B800", "width": 3}}
    lines[0]["markLine"] = {
        "silent": True,
        "symbol": "none",
        "lineStyle": {"type": "solid"},
        "data": [even, chosen | {"label": {"show": False}}],
    }
    x = {"type": "category", "data": list(stops), "boundaryGap": False, "axisLabel": _TEXT}
    x |= {"name": style.ALPHA_TITLE, **_NAMED}
    return _chart(lines, x, {"name": "True-belief answer's share", **_PERCENT})


def _chart(series: list[Options], x: Options, y: Options) -> Options:
    return {
        "animation": False,
        "legend": {"top": 0, "left": 0, "textStyle": _TEXT},
        "tooltip": {"trigger": "axis", "valueFormatter": "%.1f%%", "confine": True},
        "grid": {"top": 80, "left": 0, "right": 8, "bottom": 0},
        "xAxis": x,
        "yAxis": y,
        "series": series,
    }
