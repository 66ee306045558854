"""The picture: sentences run down the page, and beside them each line runs in a place's column.

What is true is a broad band, and each person is a line of their own that rides on it until they
miss something. Where the model is unsure, a line forks, and each strand is as wide as it is likely.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import wrap

import numpy as np

from tomviz.belief.lines.passage import mention_of
from tomviz.belief.lines.result import Lines
from tomviz.belief.lines.topic import About, Topic, capital
from tomviz.core import style
from tomviz.core.svg import Drawing, escaped, legend, line, rect, tag, text, with_tooltip
from tomviz.core.text import listed

_HUES = (style.FALSE_BELIEF, style.TRUE_BELIEF, "#009E73", style.OTHER)
_TRUTH = {"fill": style.CHOSEN, "stroke": style.CHOSEN, "opacity": "0.38"}
_FAINTEST = 0.05  # of a share that is drawn
_LETTER = 0.5  # the mean width of a letter, in ems, with some to spare


@dataclass(frozen=True)
class Size:
    """Of the sentences' column, one model's columns, the type, a dot's radius and the margin."""

    sentences: int
    panel: int
    font: int
    dot: float
    margin: int


WIDE, PHONE = Size(330, 420, 16, 9.5, 20), Size(150, 210, 13, 7, 0)


def draw(*models: Lines, size: Size = WIDE) -> Drawing:
    """One passage and topic, with a panel for each model."""
    passage, topic = models[0].passage, models[0].topic
    leading, gap = size.font * 1.3, size.margin * 1.5
    panel = size.panel * (1 if len(models) == 1 else max(0.7, len(topic.places) / 4))
    lefts = size.sentences + (panel + gap) * np.arange(len(models))
    width, column = lefts[-1] + panel, panel / len(topic.places)

    title = _wrapped(_title(topic), width, size.font * 1.35)
    top = len(title) * leading * 1.3
    marks = [_block(0, top / 2, title, size.font * 1.3, "start", font_weight=700)]
    key, height = legend(_swatches(topic), width / (scale := size.font / 13))
    marks += [tag("g", key, transform=f"translate(0 {top + 2:.0f}) scale({scale:.2f})")]
    top += height * scale + leading

    small = min(size.font - 1, column * 0.9 / (_LETTER * _longest_word(topic.places)))
    headings = [_wrapped(place, column * 0.91, small) for place in topic.places]
    names = [
        _wrapped(f"Control: {one.model}" if at else capital(one.model), panel, size.font - 2)
        for at, one in enumerate(models)
    ]
    named, headed = (
        leading * max(map(len, names)) + 6,
        small * 1.3 * max(map(len, headings)) + leading,
    )
    told = [_wrapped(own, size.sentences - size.font * 2, size.font) for own in passage.sentences]
    heights = [max(len(own) * leading + size.font, size.font * 3.75) for own in told]
    edges = top + named + headed + np.cumsum([0, *heights])
    ys = (edges[:-1] + edges[1:]) / 2

    for number, (own, y, edge) in enumerate(zip(told, ys, edges, strict=False), 1):
        marks += [line((0, width), (edge, edge), style.CONTROL, opacity=0.2)]
        marks += [_block(0, y, [str(number)], size.font - 3, "start", opacity=0.55)]
        marks += [_block(size.font * 1.4, y, own, size.font, "start", topic.people)]
    for one, name, left in zip(models, names, lefts, strict=True):
        xs = left + column * (np.arange(len(headings)) + 0.5)
        marks += [_block(xs.mean(), top + named / 2, name, size.font - 2, opacity=0.7)]
        for x, heading in zip(xs, headings, strict=True):
            lane = x - column / 2 + 2, edges[0] - headed, column - 4, edges[-1] - edges[0] + headed
            marks += [rect(*lane, style.CONTROL, opacity=0.09, rx=8)]
            marks += [_block(x, edges[0] - headed / 2, heading, small, font_weight=700)]
        marks += _lines(one, xs, ys, min(size.dot, column / (2.2 * len(topic.people) + 1.6)))
        for at, (edge, tall) in enumerate(zip(edges, heights, strict=False)):
            row = rect(left, edge, panel, tall, "none", pointer_events="all")
            marks += [with_tooltip(" · ".join(one.said(at)), row)]
    look = {"transform": f"translate({size.margin} {size.margin})"}
    whole = tag("g", "".join(marks), font_family="Helvetica, Arial, sans-serif", **look)
    sides = (round(own + 2 * size.margin) for own in (width, edges[-1]))
    return Drawing(" ".join(one.finding for one in models), next(sides), next(sides), whole)


def _lines(lines: Lines, xs: np.ndarray, ys: np.ndarray, dot: float) -> list[str]:
    """Each person keeps to a track of their own in a column, so that no line hides another."""
    count = len(lines.topic.people)
    tracks, broad = 2.2 * dot * (np.arange(count) - (count - 1) / 2), dot * (2.2 * count + 1.2)
    marks, dots = [tag("g", _band(lines.shares[0], xs, ys, broad), **_TRUTH)], []
    for name, shares, track, hue in zip(
        lines.topic.people, lines.shares[1:], tracks, _HUES, strict=False
    ):
        thick = dot * 0.55
        strands = (
            tag("path", d=f"M{x0:.1f} {y0:.1f}{_bend(x0, y0, x1, y1)}", stroke_width=wide)
            for x0, y0, x1, y1, wide in _strands(shares, xs + track, ys, thick)
        )
        marks += [tag("g", "".join(strands), fill="none", stroke=hue)]
        for at, place in np.argwhere(shares >= _FAINTEST):
            radius, x = dot * shares[at, place] ** 0.5, xs[place] + track
            dots += [_dot(x, ys[at], radius, hue, name)]
    if lines.parting and xs[1] - xs[0] - broad > 9 * dot:  # there is room between the columns
        at, person, believed, true = lines.parting
        way, look = np.sign(true - believed), {"fill": _HUES[person], "font_style": "italic"}
        x, anchor = xs[believed] + way * (tracks[-1] + 1.5 * dot), "start" if way > 0 else "end"
        marks += [_block(x, ys[at], ["false belief"], dot * 1.5, anchor, (), **look)]
    return marks + dots


def _band(shares: np.ndarray, xs: np.ndarray, ys: np.ndarray, broad: float) -> str:
    """Some of its width is outline, which rounds its ends and keeps it thick on a slope."""
    drawn = np.flatnonzero(~np.isnan(shares[:, 0]))
    rows = [drawn[0], *drawn, drawn[-1]]
    ends = np.array([-4, *[0] * len(drawn), 4])
    marks = []
    for x0, y0, x1, y1, wide in _strands(shares[rows], xs, ys[rows] + ends, broad):
        edge = min(wide / 2, 26)
        (a, b), (c, d) = ((x - (wide - edge) / 2, x + (wide - edge) / 2) for x in (x0, x1))
        outline = f"M{a:.1f} {y0:.1f}{_bend(a, y0, c, y1)}H{d:.1f}{_bend(d, y1, b, y0)}Z"
        marks += [tag("path", d=outline, stroke_width=edge, stroke_linejoin="round")]
    return "".join(marks)


def _strands(
    shares: np.ndarray, xs: np.ndarray, ys: np.ndarray, full: float
) -> Iterator[tuple[float, float, float, float, float]]:
    """The start, end and width of each, side by side. As much as can stay in its column does."""
    for (before, after), (y0, y1) in zip(pairwise(shares), pairwise(ys), strict=True):
        stays = np.minimum(before, after)
        moves = np.outer(before - stays, after - stays) / max(1 - stays.sum(), 1e-9)
        flows = np.diag(stays) + moves
        starts = flows.cumsum(1) - flows / 2 - before[:, None] / 2
        ends = flows.cumsum(0) - flows / 2 - after / 2
        for a, b in np.argwhere(flows >= _FAINTEST):
            yield xs[a] + full * starts[a, b], y0, xs[b] + full * ends[a, b], y1, full * flows[a, b]


def _bend(x0: float, y0: float, x1: float, y1: float) -> str:
    """On from (x0, y0), upright at both ends."""
    middle = (y0 + y1) / 2
    return f"C{x0:.1f} {middle:.1f} {x1:.1f} {middle:.1f} {x1:.1f} {y1:.1f}"


def _dot(x: float, y: float, radius: float, hue: str, name: str) -> str:
    """With the person's initial, where that fits, for readers who can't tell the hues apart."""
    initial = re.sub(r"^(?:the|\w+\.) ", "", name)[0].upper() * bool(radius >= 5.5)
    look = {"fill": "white", "font_size": f"{radius * 1.2:.1f}", "font_weight": "700"}
    return tag("circle", cx=x, cy=y, r=radius, fill=hue) + text(
        x, y + radius * 0.43, initial, **look
    )


def _title(topic: Topic) -> str:
    return {
        About.PLACE: f"Where {topic.verb} {topic.thing}?",
        About.CONTENTS: f"What is in {topic.thing}?",
        About.STATE: f"{topic.verb.title()} {topic.thing} {listed(topic.places, 'or')}?",
    }[topic.about]


def _swatches(topic: Topic) -> Iterator[tuple[str, str]]:
    yield (
        "What is true",
        tag("rect", x=0, y=-11, width=24, height=14, rx=7, stroke_width=0, **_TRUTH),
    )
    for name, hue in zip(topic.people, _HUES, strict=False):
        stroke = line((0, 24), (-4, -4), hue, stroke_width=3.5)
        yield f"What {name} thinks", stroke + _dot(12, -4, 7, hue, name)


def _longest_word(texts: Sequence[str]) -> int:
    return max(len(word) + 1 for own in texts for word in own.split())


def _wrapped(sentence: str, width: float, font: float) -> list[str]:
    return wrap(sentence, max(int(width / (font * _LETTER)), 1))


def _block(
    x: float,
    middle: float,
    rows: Sequence[str],
    font: float,
    anchor: str = "middle",
    people: Sequence[str] = (),
    **look: str | float,
) -> str:
    """Rows of words around that height, in which each person's name has their hue."""
    ys = middle + font * (0.35 + 1.3 * (np.arange(len(rows)) - (len(rows) - 1) / 2))
    each = (tag("text", _hued(row, people), x=x, y=y) for row, y in zip(rows, ys, strict=True))
    return tag("g", "".join(each), font_size=font, text_anchor=anchor, **look)


def _hued(row: str, people: Sequence[str]) -> str:
    named = zip(people, _HUES, strict=False)
    found = sorted((*m.span(), hue) for name, hue in named for m in mention_of(name).finditer(row))
    markup, done = "", 0
    for start, end, hue in found:
        if start >= done:
            name = tag("tspan", escaped(row[start:end]), fill=hue, font_weight=700)
            markup, done = markup + escaped(row[done:start]) + name, end
    return markup + escaped(row[done:])
