"""Markup for every stop of a slider at once, so that the browser follows it with no round trip.

A slider's input holds the number of its stop, even during a drag, and CSS shows the matching one.
"""

from collections.abc import Iterable
from html import escape

import streamlit as st


def by_stop(slider: str, markups: Iterable[tuple[int, str]]) -> str:
    """Each stop's number and markup, for the slider that `view.choose` drew under that name."""
    return "".join(f'<div class="tv-stop tv-{slider}-{at}">{own}</div>' for at, own in markups)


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


def outcome(sentence: str, cards: str) -> str:
    return f"<p><b>{escape(sentence)}</b></p>{cards}"
