"""Showing text that a user or a model wrote, as it was written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from tomviz.errors import TomvizError


def literal(text: str) -> str:
    """Markdown that shows `text` itself: no LaTeX, links or images. `Code spans` stay code."""
    return re.sub(
        r"(?<!`)(`[^`\n]+`)(?!`)|([!-/:-@\[-`{-~])",
        lambda match: match[1] or f"\\{match[2]}",
        text,
    )


def finding(*sentences: str) -> None:
    st.markdown(literal(" ".join(sentences)))


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Show a failure that the user can put right as one message, and go on with the page."""
    try:
        yield
    except TomvizError as error:
        st.error(literal(str(error)))
