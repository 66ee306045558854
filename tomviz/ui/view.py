"""What the user is looking at. It follows them from page to page, and lives in the URL.

Streamlit drops a widget's state on leaving its page, so choices are kept here, as text. One that
doesn't fit the options at hand gives way to the default, and comes back when it fits again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from tomviz.data.dialogues import Intent

T = TypeVar("T")

_NAMES = (
    "stories",
    "model",
    "study",
    "story",
    "projection",
    "layer",
    "alpha",
    "effect",
    "measure",
    "compare",
    "negotiations",
    "dialogue",
    "turn",
    "seen_by",
    "task",
    "metric",
    "seed",
    "autopilot",
    "desire",
    "belief",
    "strength",
    "third",
    "steerer",
    "own",
    "read_layer",
    "contest",
    "match",
    "label",
    "outcome",
    "table",
    "entry",
    "score",
    "only",
    "item",
    *Intent,
)


def remember(**choices: object) -> None:
    _choices().update({name: _as_text(value) for name, value in choices.items()})
    write_url()


def text(name: str) -> str:
    return _choices().get(name, "")


def chosen(name: str, options: Iterable[T], default: T) -> T:
    return {_as_text(option): option for option in options}.get(text(name), default)


def choose(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Iterable[T],
    default: T,
    describe: Callable[[T], str] | None = None,
    **settings: Any,
) -> T:
    """Draw a widget that picks one of `options`, and return the choice."""
    by_text = {_as_text(option): option for option in options}
    key = f"choice_{name}"
    st.session_state[key] = _as_text(chosen(name, by_text.values(), default))
    widget(
        label,
        list(by_text),
        format_func=labels(by_text, describe or _as_text).__getitem__,
        key=key,
        on_change=lambda: remember(**{name: st.session_state[key]}),
        **settings,
    )
    return by_text[st.session_state[key]]


def labels(options: Mapping[str, T], describe: Callable[[T], str]) -> dict[str, str]:
    """Each option's label, numbered where it repeats: Streamlit tells options apart by label."""
    seen: Counter[str] = Counter()
    unique = {}
    for key, option in options.items():
        seen[label := describe(option)] += 1
        unique[key] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return unique


def write_url() -> None:
    if st.query_params.to_dict() != _choices():
        st.query_params.from_dict(_choices())


def _choices() -> dict[str, str]:
    from_url = {name: own for name, own in st.query_params.items() if name in _NAMES}
    return st.session_state.setdefault("choices", from_url)


def _as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
