"""Markup for every stop of a slider at once, so that the browser follows it with no round trip.

A slider's input holds the number of its stop, even during a drag, and CSS shows the matching one.
"""

from collections.abc import Iterable
from html import escape

import streamlit as st

from tomviz.core.svg import Drawing


def by_stop(slider: str, markups: Iterable[tuple[int, str]], tag: str = "div") -> str:
    """Each stop's number and markup, for the slider that `view.choose` drew under that name."""
    return "".join(f'<{tag} class="tv-stop tv-{slider}-{at}">{own}</{tag}>' for at, own in markups)


def follow(slider: str, count: int) -> None:
    """A slider with one stop isn't drawn, and is always at it."""
    at_stop = '.stApp:has(.st-key-choice_{0} input[value="{1}"]) .tv-{0}-{1}'
    shown = (
        [at_stop.format(slider, at) for at in range(count)] if count > 1 else [f".tv-{slider}-0"]
    )
    st.html(f"<style>{', '.join(shown)} {{ display: block; }}</style>")


def show(slider: str, markups: Iterable[str]) -> None:
    """The markup of each of its stops, in order."""
    numbered = list(enumerate(markups))
    follow(slider, len(numbered))
    st.container(key="outcome").html(by_stop(slider, numbered))


def charts(slider: str, *drawings: Drawing) -> str:
    """Markup for `draw`, of charts side by side that follow that slider.

    Each stop is an inner `svg`, since Chromium lays out a `g` even while it is hidden.
    """
    each = (one.svg(by_stop(slider, enumerate(one.stops), "svg")) for one in drawings)
    return f'<div class="tv-charts">{"".join(each)}</div>'


def draw(markup: str) -> None:
    """`st.html` would strip the SVG. Markdown keeps it, but rewrites “:material/” even in HTML."""
    st.markdown(markup.replace(":material/", "&#58;material/"), unsafe_allow_html=True)


def outcome(sentence: str, cards: str) -> str:
    return f"<p><b>{escape(sentence)}</b></p>{cards}"
