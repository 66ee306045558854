"""Choosing what to negotiate over, defining a scenario, and training a model for it."""

import streamlit as st

from tomviz.data.files import decoded
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.opponent import lacking
from tomviz.negotiation.parts.run import Trainable, TrainRequest
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.definitions import EXAMPLE, MAX_CHARACTERS, as_argument, defined
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario
from tomviz.ui import files, jobs, library, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation.table import FULL, OWN, SHORT, Table, playable_scenarios
from tomviz.ui.text import explaining_failures, literal

_FREE = "free"
_OTHERS = {OWN: "Your own", _FREE: "Free conversation"}
_LENGTHS = {SHORT: "One offer", FULL: "Full haggle"}


def is_free() -> bool:
    return view.text("talk") == _FREE


def pick(table: Table) -> None:
    """Another scenario starts another game. A free conversation leaves the game as it is."""

    def switch() -> None:
        name = st.session_state["played"]
        view.remember(talk=_FREE if name == _FREE else "")
        if name not in (_FREE, played):
            table.restart(defined(EXAMPLE) if name == OWN else SCENARIOS[name])

    def change_length() -> None:
        if not table.underway:
            view.remember(rules=st.session_state["game_length"])
            table.restart()

    scenario = table.chat.scenario
    played = OWN if scenario.definition else scenario.name
    st.session_state["played"] = _FREE if is_free() else played
    row = st.container(horizontal=True, gap="medium")
    row.segmented_control(
        "Scenario",
        [*map(str, playable_scenarios()), *_OTHERS],
        format_func=lambda name: _OTHERS.get(name, name.capitalize()),
        key="played",
        required=True,
        on_change=switch,
        label_visibility="collapsed",
    )
    if not (is_free() or scenario.is_priced):
        st.session_state["game_length"] = SHORT if table.chat.talk_turns else FULL
        row.segmented_control(
            "Game",
            _LENGTHS,
            format_func=_LENGTHS.__getitem__,
            key="game_length",
            required=True,
            on_change=change_length,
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
    voice, has_probes = library.voice(model.name, scenario), library.has(kind, model.name, scenario)
    if lacks := lacking(scenario, voice, has_probes):
        st.info(literal(lacks))
    if is_public():
        return
    if not has_probes:
        request = TrainRequest(part, model, scenario=scenario)
        st.button("Train its probes", on_click=jobs.start, args=(request,))
    jobs.job_list(TrainRequest)
