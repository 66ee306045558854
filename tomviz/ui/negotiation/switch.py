"""Leading a user from a model with no decoder to one that has."""

import shlex
from pathlib import Path

import streamlit as st

from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.ui import library, sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import literal


def offer(model: str, scenario: Scenario, purpose: str, **choices: object) -> None:
    """`choices` are made along with the switch."""
    if is_public():
        st.caption(f"This model has no LatentQA decoder, so you can't {purpose} here.")
        return
    command = shlex.join(["tomviz", "train", "decoder", "--model", model])
    lack = f"{Path(model).name} has no LatentQA decoder for the {scenario}."
    st.caption(literal(f"{lack} `{command}` trains one."))
    if (other := library.latent_model(model, scenario)) != model:
        st.button(
            literal(f"Switch to {Path(other).name} to {purpose}"),
            icon=":material/swap_horiz:",
            on_click=_switch,
            args=(other, choices),
        )


def _switch(model: str, choices: dict[str, object]) -> None:
    view.remember(**choices)
    sidebar.switch_to(model)
