"""A study's charts that are plain SVG: a live edit's, and the map that is saved as a file."""

from collections.abc import Sequence

import numpy as np

from tomviz.belief.study.estimates import Measure, cells, layers_spelling_answer
from tomviz.belief.study.findings import title
from tomviz.belief.study.heatmap import MAY_PASTE, reach_of
from tomviz.belief.study.live import Curve
from tomviz.belief.study.result import NET, Study
from tomviz.core import style, svg
from tomviz.core.svg import Drawing, line, rect, text


def answer_bars(curve: Curve, alphas: Sequence[float]) -> Drawing:
    """Both answers' probabilities before the edit, after it, and after each control."""
    stops = [[curve.unedited, *(curve.at(a)[one.edit] for one in curve.effects)] for a in alphas]
    shares = np.exp([[(row["logp_missed"], row["logp_noticed"]) for row in rows] for rows in stops])
    (if_noticed, if_missed), is_whole = curve.labels, bool(curve.prompt.tails)
    colours = (
        (f"False belief: “{if_missed}”", style.FALSE_BELIEF),
        (f"True belief: “{if_noticed}”", style.TRUE_BELIEF),
    )
    names = ["Before", *(effect.label for effect in curve.effects)]
    rest, of = ("answers", "the whole answer") if is_whole else ("words", "the next word")
    return svg.stacked_bars(names, colours, f"Other {rest}", shares, f"Probability of {of}")


def alpha_curve(curve: Curve, alphas: Sequence[float]) -> Drawing:
    """The true-belief answer's share over α, for the edit and each control."""
    shares = {one.label: [curve.at(a)[one.edit]["share"] for a in alphas] for one in curve.effects}
    return svg.share_lines(shares, alphas, style.ALPHA_TITLE, "True-belief answer's share")


def net_flip_map(study: Study, kind: str) -> Drawing:
    """Net flips by layer and α, beside each layer's sum."""
    shown = (kind, NET, Measure.FLIPS)
    flips = cells(study, *shown).pivot(index="layer", columns="alpha", values="value").iloc[:, ::-1]
    reach, heading = reach_of([study], *shown), f"{title(study)}, {kind} projection"
    left, right, top, bottom = 50, 520, 50, 450
    width, height = (right - left) / flips.shape[1], (bottom - top) / len(flips)
    xs = left + width * np.arange(flips.shape[1])
    ys = bottom - height * np.arange(1, len(flips) + 1)

    def cell(x: float, y: float, across: float, down: float, flip: float) -> str:
        hue = style.TRUE_BELIEF if flip > 0 else style.FALSE_BELIEF
        return rect(x, y, across, down, hue, fill_opacity=abs(flip) / reach)

    grid = (
        svg.with_tooltip(f"{flip:z.1%}", cell(x, y, width - 1, height - 1, flip))
        for y, row in zip(ys, flips.to_numpy(), strict=True)
        for x, flip in zip(xs, row, strict=True)
    )
    marks = [text(left, 22, heading, "start", font_size=15)]
    marks += [svg.track(left, top, right - left, bottom - top)]
    marks += [svg.tag("g", "".join(grid), id="cells"), svg.upright((top + bottom) / 2, "Layer")]
    alphas, layers = [f"{alpha:g}" for alpha in flips.columns], list(map(str, flips.index))
    marks += [text(x, bottom + 16, own) for x, own in svg.thinned(xs + width / 2, alphas, 10)]
    marks += [text(44, y + 4, own, "end") for y, own in svg.thinned(ys + height / 2, layers, 16)]
    marks += [text((left + right) / 2, bottom + 36, style.ALPHA_TITLE)]

    sums = flips.sum(axis=1)
    span = (min(sums.min(), 0), max(sums.max(), reach))
    zero, *ends = np.interp([0, *sums], span, (545, 660))
    for y, end in zip(ys, ends, strict=True):
        marks += [rect(min(zero, end), y, abs(end - zero), height - 1, style.TRUE_BELIEF)]
    marks += [
        line((zero, zero), (top, bottom), style.CONTROL),
        text(602, bottom + 36, "Sum over α"),
    ]
    marks += [text(zero, bottom + 16, "0"), text(660, bottom + 16, f"{span[1]:.2g}")]

    marks += [text(715, top - 8, "Net flips"), svg.track(690, top, 14, bottom - top)]
    for step, flip in enumerate(np.linspace(reach, -reach, 25)):
        marks += [cell(690, top + 16 * step, 14, 16, flip)]
        marks += [text(710, top + 16 * step + 12, f"{flip:z.0%}", "start")] * (step % 6 == 0)
    if pasting := layers_spelling_answer(study):
        y = ys[flips.index.get_loc(pasting[0])] + height
        marks += [line((left, right), (y, y), style.OTHER, stroke_width=2, stroke_dasharray="6 4")]
        marks += [text(right, top - 8, f"- - {MAY_PASTE}", "end", fill=style.OTHER)]
    return Drawing(heading, 760, 500, "".join(marks))
