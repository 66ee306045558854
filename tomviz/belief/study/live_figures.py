"""Charts of one story's live edit.

These are ECharts options, since Streamlit redraws those in place and builds a Plotly chart anew.
"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from tomviz.belief.study.live import Curve
from tomviz.belief.study.result import TRUE_BELIEF
from tomviz.core import style
from tomviz.core.style import Options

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
        (
            "Other answers" if curve.prompt.tails else "Other words",
            100 - noticed - missed,
            style.FAINT,
        ),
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
    of = "the whole answer" if curve.prompt.tails else "the next word"
    x = {"name": f"Probability of {of}", "interval": 50, **_PERCENT}
    return _chart(bars, x, {"type": "category", "data": names, "inverse": True, "axisLabel": _TEXT})


def alpha_curve(curve: Curve, alpha: float) -> Options:
    """The true-belief answer's share over α, for the edit and each control."""
    stops = sorted(set(curve.rows["alpha"]), reverse=True)
    rows = [curve.at(stop) for stop in stops]
    lines = [
        (effect.label, [at[effect.edit]["share"] for at in rows], effect == TRUE_BELIEF)
        for effect in curve.effects
    ]
    return share_lines(lines, stops, alpha, (style.ALPHA_TITLE, "True-belief answer's share"))


def share_lines(
    shares: Sequence[tuple[str, Sequence[float], bool]],
    stops: Sequence[float],
    now: float,
    titles: tuple[str, str],
) -> Options:
    """Each line is a name, a share at each of a slider's stops, and whether it is the edit."""
    lines: list[Options] = [
        {
            "type": "line",
            "name": name,
            "data": [100 * share for share in own],
            "color": style.TRUE_BELIEF if is_edit else style.CONTROL,
            "lineStyle": {"type": dash, "width": 3 if is_edit else 2},
            "symbol": symbol,
        }
        for (name, own, is_edit), dash, symbol in zip(shares, cycle(_DASHES), cycle(_SYMBOLS))
    ]
    label = {"formatter": "flips above this line", "position": "insideStartTop"}
    even = {"yAxis": 50, "lineStyle": {"color": style.CONTROL}, "label": label}
    chosen = {"xAxis": f"{now:g}", "lineStyle": {"color": "#E6B800", "width": 3}}
    lines[0]["markLine"] = {
        "silent": True,
        "symbol": "none",
        "lineStyle": {"type": "solid"},
        "data": [even, chosen | {"label": {"show": False}}],
    }
    x = {"type": "category", "data": [f"{stop:g}" for stop in stops], "boundaryGap": False}
    x |= {"name": titles[0], "axisLabel": _TEXT, **_NAMED}
    return _chart(lines, x, {"name": titles[1], **_PERCENT})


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
