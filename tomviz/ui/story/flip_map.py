"""One story's answer at every layer and α, as a heatmap whose crosshair follows the sliders."""

from collections.abc import Mapping, Sequence
from html import escape
from urllib.parse import urlencode

from tomviz.belief.study.live import Curve
from tomviz.belief.study.result import FALSE_BELIEF, RANDOM, TRUE_BELIEF
from tomviz.core import style
from tomviz.ui import stops
from tomviz.ui.cards import titled

TITLES = {
    TRUE_BELIEF.name: "Toward “they saw it”",
    FALSE_BELIEF.name: "Control: “they missed it”",
    RANDOM.name: "Control: a random push",
}


def story_maps(curves: Mapping[int, Curve | None], alphas: Sequence[float]) -> str:
    """The edit's beside its control's. Layers and `alphas` are in their sliders' order."""
    noticed, missed = map(escape, next(filter(None, curves.values())).labels)
    maps = titled(
        (TITLES[own.name], _map(curves, alphas, own.edit)) for own in (TRUE_BELIEF, FALSE_BELIEF)
    )
    return (
        f"{maps}<p class='tv-note tv-faint'>Orange is “{missed}” and blue is “{noticed}”. A dot "
        "marks a flip. Click a cell to go there. Empty layers fill in as the model runs them.</p>"
    )


def _map(curves: Mapping[int, Curve | None], alphas: Sequence[float], edit: str) -> str:
    columns = "".join(_column(at, *own, alphas, edit) for at, own in enumerate(curves.items()))
    crosshair = "".join(
        stops.by_stop(slider, ((at, f'<b style="--at: {at}"></b>') for at in range(count)))
        for slider, count in (("layer", len(curves)), ("alpha", len(alphas)))
    )
    return (
        f'<div class="tv-map" style="--layers: {len(curves)}; --alphas: {len(alphas)}">'
        f'{columns}{crosshair}</div><div class="tv-answer tv-note"><span>Layer {min(curves)}</span>'
        f"<span>↑ a harder push</span><span>Layer {max(curves)}</span></div>"
    )


def _column(place: int, layer: int, curve: Curve | None, alphas: Sequence[float], edit: str) -> str:
    if not curve:
        return f'<span data-choices="layer={layer}" title="Layer {layer}"></span>'
    cells = []
    for stop, alpha in enumerate(alphas):
        row, setting = curve.at(alpha)[edit], urlencode({"layer": layer, "alpha": f"{alpha:g}"})
        hue = style.TRUE_BELIEF if row["share"] > 0.5 else style.FALSE_BELIEF
        opacity = round(255 * abs(2 * row["share"] - 1))
        cells.append(
            f'<i data-choices="{escape(setting)}" data-stops="layer={place}&amp;alpha={stop}" '
            f'style="background: {hue}{opacity:02x}" '
            f'title="Layer {layer}, α {alpha:g}: {row["share"]:.0%}">{"•" * row["flipped"]}</i>'
        )
    return f"<span>{''.join(cells)}</span>"
