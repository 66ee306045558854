"""The part of the session's state that outlasts a reload: what the user has typed and uploaded.

A reload starts a new session. The browser's tab holds its last session's token in sessionStorage,
which no address carries, and the new session starts from a copy of what that one kept. So a
duplicated tab goes its own way. It is all in memory, where the least recently used tabs go first.
"""

import secrets
import threading
import time
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import streamlit as st
from cachetools import LRUCache

T = TypeVar("T")

_SCRIPT = Path(__file__).with_name("page.js").read_text("utf-8")
_MAX_BYTES = 250_000_000
_BYTES_TYPED = 100_000  # what a tab is taken to hold besides its files


@dataclass
class _Tab:
    token: str = field(default_factory=secrets.token_urlsafe)
    is_asking: bool = True
    values: dict[str, object] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return min(_BYTES_TYPED + sum(self.sizes.values()), _MAX_BYTES)


_TABS: LRUCache[str, _Tab] = LRUCache(_MAX_BYTES, getsizeof=lambda tab: tab.size)
_LOCK = threading.Lock()


def resume(waits: bool) -> None:
    """Bring the page's script, and on a session's first run take up what its tab had kept.

    A page that shows none of that needn't wait for the browser to say which tab it is.
    """
    tab: _Tab = st.session_state.setdefault("tab", _Tab())
    earlier = _earlier_token(tab, waits)
    if tab.is_asking and earlier is not None:
        if earlier:
            _take_up(earlier)
        tab.is_asking = False
        _register(tab)
        st.rerun()  # only now may the browser let go of the earlier token
    _register(tab)


def keep(name: str, value: object, size: int = 0) -> None:
    """Put it in the session's state. `size` is that of the file that it came from, in bytes.

    A reload gets `copy(value)`, so nothing deeper in it may be changed in place.
    """
    tab: _Tab = st.session_state["tab"]
    st.session_state[name] = value
    with _LOCK:
        tab.values[name] = value
        tab.sizes[name] = size or (tab.sizes.get(name, 0) if value else 0)
    _register(tab)


def setdefault(name: str, default: T) -> T:
    if name not in st.session_state:
        keep(name, default)
    return st.session_state[name]


def _earlier_token(tab: _Tab, waits: bool) -> str | None:
    """The browser's answer ends a run that is waiting for it, and starts one that has it."""
    if st.context.url is None:  # there is no browser to ask
        return ""
    script = st.components.v2.component("page", js=_SCRIPT)
    with st.container(key="script"):
        told = {"token": tab.token, "isAsking": tab.is_asking}
        answer = script(key="page_script", data=told, on_answer_change=lambda: None).answer or {}
    while waits and st.session_state["tab"].is_asking and tab.token not in answer:
        time.sleep(0.1)  # Streamlit ends a stale run at its next look at the session's state
    return answer.get(tab.token)


def _take_up(token: str) -> None:
    with _LOCK:
        earlier = _TABS.get(token)
        kept = [(n, own, earlier.sizes[n]) for n, own in earlier.values.items()] if earlier else []
    for name, value, size in kept:
        keep(name, copy(value), size)
    if not earlier:
        st.toast(
            "The server has restarted or run short of room, so any chats, stories and transcripts "
            "that this tab had are gone.",
            duration="long",
        )


def _register(tab: _Tab) -> None:
    with _LOCK:
        _TABS[tab.token] = tab
