"""Choosing what to negotiate over, defining a scenario, and training a model for it."""

import streamlit as st

from tomviz.data.files import decoded
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.opponent import lacking
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.parts.run import Trainable, TrainRequest
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.definitions import EXAMPLE, MAX_CHARACTERS, as_argument, defined
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario
from tomviz.ui import files, jobs, library, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation.table import OWN, Table, playable_scenarios
from tomviz.ui.text import explaining_failures, literal

_FREE = "free"
_OTHERS = {OWN: "Your own", _FREE: "Free conversation"}


def is_free() -> bool:
    return view.text("talk") == _FREE


def pick(table: Table) -> None:
    """Another scenario starts another game. A free conversation leaves the game as it is."""

    def switch() -> None:
        name = st.session_state["played"]
        view.remember(talk=_FREE if name == _FREE else "")
        if name not in (_FREE, played):
            table.restart(defined(EXAMPLE) if name == OWN else SCENARIOS[name])

    scenario = table.chat.scenario
    played = OWN if scenario.definition else scenario.name
    st.session_state["played"] = _FREE if is_free() else played
    st.segmented_control(
        "Scenario",
        [*map(str, playable_scenarios()), *_OTHERS],
        format_func=lambda name: _OTHERS.get(name, name.capitalize()),
        key="played",
        required=True,
        on_change=switch,
        label_visibility="collapsed",
    )
    if scenario.definition and not is_free():
        with st.expander(literal(f"Change this scenario: {scenario}")):
            _define(table)


def _define(table: Table) -> None:
    scenario = table.chat.scenario
    with st.form("scenario_form", border=False):
        text = st.text_area(
            "In TOML",
            scenario.definition,
            height=280,
            help=f"From two to five issues, in up to {MAX_CHARACTERS:,} characters. Above them, "
            "`worth = [5, 4, 3]` would set a unit's points, from the most wanted to the least.",
        )
        if st.form_submit_button("Play it", type="primary"):
            with explaining_failures():
                table.restart(defined(text))
                st.rerun()
    files.download("Save it", lambda: scenario.definition, as_argument(scenario))
    files.upload(
        "Or open a TOML file", "scenario_file", lambda _, own: table.restart(defined(decoded(own)))
    )


def offer_training(model: ModelSpec, scenario: Scenario) -> None:
    """Say what the model lacks for the scenario, if anything, and offer to train it."""
    kind, part = (
        (PriceProbes, Trainable.PRICES) if scenario.is_priced else (Probes, Trainable.PROBES)
    )
    has_dials, has_probes = (library.has(own, model.name, scenario) for own in (Agent, kind))
    if lacks := lacking(scenario, has_dials, has_probes):
        st.info(literal(lacks))
    if is_public():
        return
    missing = {"probes": part} if not has_probes else {}
    missing |= {} if has_dials or scenario.is_priced else {"dials": Trainable.AGENT}
    if missing:
        with st.container(horizontal=True):
            for name, own in missing.items():
                request = TrainRequest(own, model, scenario=scenario)
                st.button(f"Train its {name}", on_click=jobs.start, args=(request,))
    jobs.job_list(TrainRequest)
