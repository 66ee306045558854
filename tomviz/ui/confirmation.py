"""Asking before something is lost for good."""

from collections.abc import Callable

import streamlit as st

from tomviz.ui.text import explaining_failures, literal


def ask(label: str, confirmation: str, key: str, act: Callable[[], object], done: str) -> None:
    """A popover whose one button does `act`, closes it, and says that it is `done`.

    `key` must stand for what is lost, so that a second click can't reach what takes its place.
    """

    def confirm() -> None:
        st.session_state[key] = False
        with explaining_failures():
            act()
            st.toast(literal(done), icon=":material/delete:")

    with st.popover(label, key=key, on_change="rerun"):
        st.button(literal(confirmation), key=f"{key}_confirmed", on_click=confirm)
