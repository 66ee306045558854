"""Showing text that a user or a model wrote, as it was written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from tomviz.errors import TomvizError
from tomviz.ui.terms import TERMS

_PIECES = re.compile(
    r"`(?P<code>[^`\n]+)`|(?P<figure>−?\d+%) \((?P<interval>95% interval [^()]*)\)"
    rf"|(?<![\w-])(?P<term>{'|'.join(TERMS)})(?![\w-])|[&<>]",
    re.IGNORECASE,
)


def literal(text: str) -> str:
    """Markdown that shows `text` itself: no LaTeX, links or images. `Code spans` stay code."""
    return re.sub(
        r"(?<!`)(`[^`\n]+`)(?!`)|([!-/:-@\[-`{-~])",
        lambda match: match[1] or f"\\{match[2]}",
        text,
    )


def finding(*sentences: str) -> None:
    """Intervals and the meanings of our terms are in tooltips, which a key or a tap opens too."""
    explained = set[str]()

    def marked_up(found: re.Match[str]) -> str:
        if found["code"]:
            return f"<code>{escape(found['code'])}</code>"
        words, tip = found["figure"] or found[0], found["interval"]
        if found["term"]:
            tip = next(own for term, own in TERMS.items() if re.fullmatch(term, words, re.I))
        if not tip or (found["term"] and tip in explained):
            return escape(found[0])
        explained.add(tip)
        return f'<abbr tabindex="0" title="{escape(tip)}">{escape(words)}</abbr>'

    if text := " ".join(filter(None, sentences)):
        st.html(f'<p class="tv-finding">{_PIECES.sub(marked_up, text)}</p>')


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Show a failure that the user can put right as one message, and go on with the page."""
    try:
        yield
    except TomvizError as error:
        st.error(literal(str(error)))
