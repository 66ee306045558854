"""What the user is looking at. It follows them from page to page, and lives in the URL.

Streamlit drops a widget's state on leaving its page, so choices are kept here, as text. One that
doesn't fit the options at hand gives way to the default, and comes back when it fits again.

The user's own words are no choice. They stay in `tab_state`, and go only into a link that the user
asks for. When such a link is opened, they leave the address.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.store import migrations
from tomviz.store.catalogue import result_folders
from tomviz.ui import tab_state
from tomviz.ui.text import explaining_failures

T = TypeVar("T")

MAX_CHOICE_CHARACTERS = 5_000
MAX_TURNS_CHARACTERS = 16_000

_FORMAT = "1"  # of a link, which a later one will name as `v`
_TURNS = ("turns", "free_turns")
_WORDS = (*_TURNS, "game", "toml", "written", "question")
# These would only lengthen other pages' links.
_PAGE_OF = dict.fromkeys(("uploaded", "about", "show", "own_source", "ending", "push"), "story")
_PAGE_OF |= dict.fromkeys(("seed", "talk", "rules", "speaker"), "chat")
_PAGE_OF |= dict.fromkeys(("part", "tab", "test", "games", "played", "insight", "sort"), "results")
_PAGE_OF |= dict.fromkeys(("stop", "guess", "nudge", "opener", "follow_up", "wants"), "")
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
    "autopilot",
    "desire",
    "belief",
    "strength",
    "third",
    "scenario",
    "rules",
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
    "spread",
    "focus",
    "result",
    "scores_of",
    "twin",
    "among",
    "studies",
    "concept",
    "concepts",
    *_PAGE_OF,
    *Intent,
)


def open_page(path: str) -> None:
    """Take in the link on a session's first page or after Back, and from then on keep it true."""
    state, given = st.session_state, st.query_params.to_dict()
    if "choices" not in state:
        state["choices"] = {}
        _take_in(given, path)
    elif given != state["link"] and (given or path == state["page"]):  # the menu gives no link
        _take_in(given, path)
    state["page"] = path
    _write_url()


def _take_in(given: Mapping[str, str], path: str) -> None:
    today = migrations.link(given, result_folders())
    link = {name: own for name, own in today.items() if name in (*_NAMES, *_WORDS)}
    short = {name: own for name, own in link.items() if len(own) <= _limit(name)}
    words = {name: short.pop(name) for name in _WORDS if name in short}
    _linked_words().update(words)
    elsewhere = {name: own for name, own in _choices().items() if _PAGE_OF.get(name, path) != path}
    st.session_state.update(choices=elsewhere | short, linked=short)
    if given.get("v", _FORMAT) != _FORMAT:
        st.warning("This link is from a newer tomviz, so it may not open as it was.")
    if limit := min(map(_limit, link.keys() - short.keys() - words.keys()), default=None):
        st.warning(f"Part of this link is over {limit:,} characters, and unused.")


def _limit(name: str) -> int:
    return MAX_TURNS_CHARACTERS if name in _TURNS else MAX_CHOICE_CHARACTERS


def is_unmet(name: str, options: Iterable[object]) -> bool:
    """Whether the link asked for something that isn't among `options`, and still stands."""
    asked = st.session_state["linked"].get(name)
    return bool(asked) and asked == text(name) and asked not in map(_as_text, options)


def positive(name: str) -> float | None:
    """A number above 0, which a link may give between two options."""
    with suppress(ValueError):
        if 0 < (asked := float(text(name))) < math.inf:
            return asked
    return None


def remember(**choices: object) -> None:
    _choices().update({name: _as_text(value) for name, value in choices.items()})
    _write_url()


def button(label: str, page: str, /, **choices: object) -> None:
    """One that makes those choices, and opens that page."""
    if st.button(label, icon=":material/arrow_forward:", icon_position="right", type="tertiary"):
        remember(**choices)
        if page == st.session_state["page"]:
            st.rerun()
        st.switch_page(f"pages/{page}.py")


def receive(name: str, take: Callable[[str], object]) -> bool:
    """Give `take` the words that a link brought under that name, once. True if it took them."""
    waiting, is_taken = _linked_words(), False
    if words := waiting.get(name):
        with explaining_failures():
            take(words)
            is_taken = True
        waiting.pop(name, None)
    return is_taken


def offer_link(what: str, name: str, words: Callable[[], str]) -> None:
    """A button that makes a link to this view with `what` in it, which the address never has."""
    label = f"Make a link with {what}"
    with (
        popover := st.popover(label, icon=":material/link:", key=f"link_{name}", on_change="rerun")
    ):
        if not popover.open:
            return
        if len(own := words()) > _limit(name):
            st.info(f"That is too long for a link, which holds {_limit(name):,} characters.")
            return
        query = urlencode(st.session_state["link"] | {name: own})
        st.code(f"{st.context.url or ''}?{query}", language=None, width=480)
        st.caption(
            f"Anyone who gets this link can read {what}. To share only the settings, copy the "
            "page's address instead.",
            width=480,
        )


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


def choose_several(
    label: str, name: str, titles: Mapping[str, str], default: list[str], **settings: Any
) -> list[str]:
    """Draw a widget that picks any of the keys of `titles`, which have no commas, in order."""
    key, kept = f"choice_{name}", dict.fromkeys(text(name).split(","))
    st.session_state[key] = [own for own in kept if own in titles] if text(name) else default
    return st.multiselect(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: remember(**{name: ",".join(st.session_state[key]) or "none"}),
        **settings,
    )


def tab(label: str, name: str, titles: Mapping[str, str], default: str | None = None) -> str:
    """Like Streamlit's tabs, but a link keeps the choice, and only that one is drawn."""
    settings = {"required": True, "label_visibility": "collapsed", "wrap": True}
    first = default or next(iter(titles))
    return choose(st.segmented_control, label, name, titles, first, titles.__getitem__, **settings)


def labels(options: Mapping[str, T], describe: Callable[[T], str]) -> dict[str, str]:
    """Each option's label, numbered where it repeats: Streamlit tells options apart by label."""
    seen: Counter[str] = Counter()
    unique = {}
    for key, option in options.items():
        seen[label := describe(option)] += 1
        unique[key] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return unique


def _write_url() -> None:
    page = st.session_state["page"]
    link = {
        name: own for name, own in _choices().items() if own and _PAGE_OF.get(name, page) == page
    }
    st.session_state["link"] = link
    if st.query_params.to_dict() != link:
        st.query_params.from_dict(link)


def _linked_words() -> dict[str, str]:
    return tab_state.setdefault("linked_words", {})


def _choices() -> dict[str, str]:
    return st.session_state["choices"]


def _as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
