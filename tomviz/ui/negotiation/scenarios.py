"""Choosing what to negotiate over, defining a scenario, and training a model for it."""

from typing import Any

import streamlit as st

from tomviz.data.files import decoded
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.cast import probes_of
from tomviz.negotiation.agent.opponent import lacking
from tomviz.negotiation.parts.run import Trainable, TrainRequest
from tomviz.negotiation.scenarios.definitions import (
    EXAMPLE,
    MAX_CHARACTERS,
    as_argument,
    defined,
    definition_of,
)
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario
from tomviz.ui import files, jobs, library, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation.table import FULL, OWN, SHORT, Table, playable_scenarios
from tomviz.ui.text import explaining_failures, literal

FREE = "free"
_TALKS = {"game": "Haggle with it", FREE: "Just talk"}
_LENGTHS = {SHORT: "One offer", FULL: "Full haggle"}
_MOST_ISSUES = 5


def pick_talk() -> str:
    """A free conversation leaves the game as it is."""
    return view.tab("What to do", "talk", _TALKS)


def pick(table: Table) -> None:
    """Another scenario starts another game."""

    def switch() -> None:
        name = st.session_state["played"]
        table.restart(defined(EXAMPLE) if name == OWN else SCENARIOS[name])

    def change_length() -> None:
        if not table.underway:
            view.remember(rules=st.session_state["game_length"])
            table.restart()

    scenario = table.chat.scenario
    st.session_state["played"] = OWN if scenario.definition else scenario.name
    names = {str(own): str(own).capitalize() for own in playable_scenarios()} | {OWN: "Your own"}
    look: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
    st.pills(
        "Scenario", names, format_func=names.__getitem__, key="played", on_change=switch, **look
    )
    if not scenario.is_priced:
        st.session_state["game_length"] = SHORT if table.chat.talk_turns else FULL
        look |= {"key": "game_length", "on_change": change_length}
        st.pills("Game", _LENGTHS, format_func=_LENGTHS.__getitem__, **look)


def offer_form(table: Table) -> None:
    if (scenario := table.chat.scenario).definition:
        with st.expander(literal(f"Change this scenario: {scenario}"), not table.chat.exchanges):
            form, file = st.tabs(["Fill it in", "As a file"])
            with form:
                _fill_in(table)
            with file:
                _define(table)


def _fill_in(table: Table) -> None:
    own = table.chat.scenario
    with st.form(f"scenario_{hash(own.definition)}", border=False):
        with st.container(horizontal=True):
            name = st.text_input("Its name", own.name, 40)
            sides = zip(("You are the", "The agent is the"), own.speakers, strict=True)
            speakers = [st.text_input(label, side, 40) for label, side in sides]
        setting = st.text_input(
            "What is going on", own.heading.partition("They split")[0].strip(), 200
        )
        issues = []
        for at, column in enumerate(st.columns(_MOST_ISSUES)):
            item, units = (
                (one.item, one.units) if (one := [*own.issues, *[None] * 5][at]) else ("", 3)
            )
            item = column.text_input(f"Thing {at + 1} to share", item, 40, placeholder="None")
            issues.append(
                (item, column.number_input("How many", 1, value=units, key=f"units_{at}_{own}"))
            )
        if st.form_submit_button("Play this", type="primary"):
            with explaining_failures():
                table.restart(defined(definition_of(name, setting, speakers, issues)))
                st.rerun()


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
    has_probes = bool(probes_of(model.name, library.results(), scenario))
    if lacks := lacking(scenario, library.voice(model.name, scenario), has_probes):
        st.info(literal(lacks))
    if is_public():
        return
    if not has_probes:
        part = Trainable.PRICES if scenario.is_priced else Trainable.PROBES
        request = TrainRequest(part, model, scenario=scenario)
        st.button("Train its probes", on_click=jobs.start, args=(request,))
    jobs.job_list(TrainRequest)
