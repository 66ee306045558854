"""Charts as plain SVG, for those that follow a slider or are saved with no browser.

Plotly draws all the others. Words take the page's own colour, so they suit either theme.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import cycle

import numpy as np

from tomviz.core import style

_WIDTH = 400  # which leaves the words legible on a phone
_LINE = 18  # the height of a line of words
_LETTER = 6.2  # the mean width of a letter, with some to spare
_MOST_LETTERS = 60
_LEAST_LABELLED = 0.12  # below which a bar is narrower than its label
_DASHES = ("none", "2 3", "9 4", "7 2 2 2", "4 4", "1 6")  # which tell the grey controls apart


@dataclass(frozen=True)
class Drawing:
    """`marks` are always there, and `stops` has what each of a slider's stops adds to them."""

    title: str
    width: float
    height: float
    marks: str
    stops: Sequence[str] = ("",)

    def svg(self, added: str) -> str:
        return tag(
            "svg",
            self.marks + added,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width} {self.height}",
            role="img",
            aria_label=self.title,
            fill="currentColor",
            font_family="sans-serif",
            font_size=12,
        )

    def file(self, stop: int = 0) -> bytes:
        paper = rect(0, 0, self.width, self.height, "white")
        return replace(self, marks=paper + self.marks).svg(self.stops[stop]).encode()

    def _repr_svg_(self) -> str:
        return self.file().decode()


def tag(name: str, content: str = "", /, **attributes: str | float) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    written = (
        f' {key.replace("_", "-")}="{escaped(own) if isinstance(own, str) else f"{own:.4g}"}"'
        for key, own in attributes.items()
    )
    return f"<{name}{''.join(written)}>{content}</{name}>"


def text(x: float, y: float, words: str, anchor: str = "middle", **look: str | float) -> str:
    return tag("text", escaped(words), x=x, y=y, text_anchor=anchor, **look)


def upright(y: float, words: str) -> str:
    """The title of an axis on the left."""
    return text(-y, 12, words, transform="rotate(-90)")


def rect(x: float, y: float, width: float, height: float, fill: str, **look: str | float) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, fill=fill, **look)


def track(x: float, y: float, width: float, height: float) -> str:
    """The faint ground that bars or cells are drawn on."""
    return rect(x, y, width, height, style.CONTROL, opacity=0.14)


def line(xs: Iterable[float], ys: Iterable[float], stroke: str, **look: str | float) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return tag("polyline", points=points, fill="none", stroke=stroke, **look)


def with_tooltip(words: str, marks: str) -> str:
    return tag("g", tag("title", escaped(words)) + marks)


def thinned(places: Iterable[float], labels: Sequence[str], most: int) -> list[tuple[float, str]]:
    """At most that many of an axis's ticks, evenly spaced."""
    return list(zip(places, labels, strict=True))[:: -(-len(labels) // most)]


def stacked_bars(
    names: Sequence[str],
    colours: Sequence[tuple[str, str]],
    rest: str,
    shares: np.ndarray,
    title: str,
) -> Drawing:
    """`shares` is [stops, names, parts]. `colours` names each part, and `rest` what they leave."""
    swatches = [(name, rect(0, -9, 24, 10, colour)) for name, colour in colours]
    key, top = legend([*swatches, (rest, track(0, -9, 24, 10))])
    *ys, bottom = top + 2 * _LINE * np.arange(len(names) + 1)
    marks = [text(0, y + 13, _cut(name), "start") for name, y in zip(names, ys, strict=True)]
    marks += [track(0, y + 17, _WIDTH, 17) for y in ys]
    marks += [text(0, bottom + 14, "0%", "start"), text(_WIDTH, bottom + 14, "100%", "end")]
    marks += [text(_WIDTH / 2, bottom + 14, title)]

    def bar(y: float, parts: np.ndarray) -> str:
        drawn = ""
        for (_, colour), part, end in zip(colours, parts, parts.cumsum(), strict=True):
            drawn += rect(_WIDTH * (end - part), y + 17, _WIDTH * part, 17, colour)
            if part >= _LEAST_LABELLED:
                drawn += text(_WIDTH * (end - part / 2), y + 30, f"{part:.0%}", fill="white")
        return with_tooltip(" · ".join(f"{part:.1%}" for part in parts), drawn)

    stops = ["".join(map(bar, ys, stop)) for stop in shares]
    return Drawing(title, _WIDTH, bottom + 20, key + "".join(marks), stops)


def share_lines(
    shares: Mapping[str, Sequence[float]], stops: Sequence[float], x_title: str, y_title: str
) -> Drawing:
    """Each edit's share at each of a slider's stops. All but the first are its controls."""
    looks = [{"stroke": style.TRUE_BELIEF, "stroke_width": "3"}] + [
        {"stroke": style.CONTROL, "stroke_width": "1.5", "stroke_dasharray": dash}
        for _, dash in zip(list(shares)[1:], cycle(_DASHES))
    ]
    key, top = legend(zip(shares, (line((0, 24), (-4, -4), **own) for own in looks), strict=True))
    left, right, top, bottom = 54, _WIDTH - 18, top + 12, top + 232
    xs, middle = np.linspace(left, right, len(stops)), (top + bottom) / 2
    marks = [key, upright(middle, _cut(y_title, 36)), text(_WIDTH / 2, bottom + 34, x_title)]
    for share, y in zip(np.linspace(0, 1, 5), np.linspace(bottom, top, 5), strict=True):
        marks += [line((left, right), (y, y), style.CONTROL, opacity=0.3)]
        marks += [text(left - 5, y + 4, f"{share:.0%}", "end")]
    marks += [line((left, right), (middle, middle), style.CONTROL)]
    marks += [text(left + 5, middle - 5, "flips across this line", "start", opacity=0.7)]
    labels = [f"{stop:g}" for stop in stops]
    marks += [text(x, bottom + 16, label) for x, label in thinned(xs, labels, 9)]
    ys = bottom + (top - bottom) * np.array(list(shares.values()))
    marks += reversed([line(xs, own, **look) for own, look in zip(ys, looks, strict=True)])
    step = (right - left) / max(len(stops) - 1, 1)
    for at, x in enumerate(xs):
        figures = (f"{name} {own[at]:.1%}" for name, own in shares.items())
        column = rect(x - step / 2, top, step, bottom - top, "none", pointer_events="all")
        marks += [with_tooltip(f"At {labels[at]}: {' · '.join(figures)}", column)]
    chosen = [
        line((x, x), (top, bottom), style.CHOSEN, stroke_width=2)
        + tag("circle", cx=x, cy=y, r=5, fill=style.TRUE_BELIEF)
        for x, y in zip(xs, ys[0], strict=True)
    ]
    return Drawing(y_title, _WIDTH, bottom + 40, "".join(marks), chosen)


def legend(swatches: Iterable[tuple[str, str]], room: float = _WIDTH) -> tuple[str, float]:
    """Each name after its swatch, in as many lines as they need, and the height of those."""
    x, y, marks = 0.0, 14, ""
    for name, swatch in swatches:
        width = 36 + _LETTER * len(_cut(name))
        if x and x + width > room:
            x, y = 0, y + _LINE
        entry = with_tooltip(name, swatch + text(28, 0, _cut(name), "start"))
        marks += tag("g", entry, transform=f"translate({x:.0f} {y})")
        x += width
    return marks, y + 8


def _cut(words: str, most: int = _MOST_LETTERS) -> str:
    return words if len(words) <= most else f"{words[: most - 1]}…"


def escaped(words: str) -> str:
    """XML can't hold control characters, and Markdown would end the markup at a blank line."""
    return escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", words))
