"""The dials, and presets for them."""

import streamlit as st

from tomviz.core.direction import MAX_STRENGTH
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.voice import lineup
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import (
    DEFAULT_STRENGTH,
    INTENT_PHRASES,
    METHODS,
    SteeringSettings,
    presets_for,
)
from tomviz.ui import library, selection, view
from tomviz.ui.concepts import dials as concept_dials
from tomviz.ui.negotiation import adapters

_LEVELS = {0.0: "off", 0.5: "a little", 1.0: "fully"}
_STRENGTHS = [quarter / 4 for quarter in range(-4, int(4 * MAX_STRENGTH) + 1)]
_MODES = {True: "Autopilot", False: "Me"}
_THIRD = (None, Role.PROMPTED, Role.CONTROL)


def current(scenario: Scenario) -> Controls:
    """What the dials come to. It works before they have been drawn."""
    pinned = view.chosen("belief", scenario.items, None)
    concepts = {one.id: strength for one, strength in concept_dials.current().items() if strength}
    if not has_dials(scenario):
        return Controls(SteeringSettings(belief=pinned), concepts=concepts)
    levels = {intent: view.chosen(intent, _LEVELS, 0.0) for intent in Intent}
    settings = SteeringSettings(
        view.chosen("desire", scenario.items, None),
        pinned,
        {intent: level for intent, level in levels.items() if level},
        view.chosen("strength", _STRENGTHS, DEFAULT_STRENGTH),
    )
    mode, third = view.chosen("autopilot", _MODES, True), view.chosen("third", _THIRD, None)
    return Controls(settings, mode, third, *adapters.in_force(scenario), concepts=concepts)


def has_dials(scenario: Scenario) -> bool:
    return bool(library.voice(selection.stock_model().name, scenario))


def restore(saved: Controls) -> None:
    dials, own = saved.dials, next(iter(saved.own), None)
    view.remember(**_choices(dials, saved.autopilot), belief=dials.belief, strength=dials.strength)
    view.remember(third=saved.compare, steerer=saved.steerer, own=own)
    concept_dials.remember(saved.concepts)


def show(chat: Negotiation) -> None:
    scenario = chat.scenario
    now, presets = current(scenario), _presets(scenario)
    if scenario.items:
        pick_item(scenario, "Make it want", "desire", "Its secret")
    if chat.is_locked and now.dials.desire:
        st.caption(
            "Your offer in the form locked its priorities. This dial can no longer change what it "
            "scores for, and sways its words only when you choose its intents."
        )
    settings = SteeringSettings(now.dials.desire) if now.autopilot else now.dials
    in_force = _choices(settings, now.autopilot)
    st.session_state["preset"] = next((n for n, own in presets.items() if own == in_force), None)
    st.pills(
        "Or give it a character",
        presets,
        key="preset",
        on_change=lambda: view.remember(**presets[st.session_state["preset"] or "Autopilot"]),
    )


def show_more(chat: Negotiation) -> None:
    now = current(chat.scenario)
    treatments = lineup(METHODS[now.steerer])
    view.choose(
        st.select_slider,
        "Strength",
        "strength",
        _STRENGTHS,
        DEFAULT_STRENGTH,
        help="How hard the dials push on the activations. At 0 both replies are the same, and "
        "below 0 the dials are reversed.",
    )
    label = "Who chooses its intents"
    view.choose(st.radio, label, "autopilot", _MODES, True, _MODES.__getitem__, horizontal=True)
    for intent, phrase in INTENT_PHRASES.items():
        label, describe = phrase.capitalize(), _LEVELS.__getitem__
        view.choose(st.select_slider, label, intent, _LEVELS, 0.0, describe, disabled=now.autopilot)
    view.choose(
        st.selectbox,
        "Also compare with",
        "third",
        _THIRD,
        None,
        lambda role: treatments[role].phrase.capitalize() if role else "Nothing",
        help="Prompting adds the dials to the script as words, and pushes on nothing. The "
        "method's control pushes as hard as the method, and means nothing.",
    )


def pick_item(scenario: Scenario, label: str, name: str, neither: str) -> None:
    def describe(item: str | None) -> str:
        return item.capitalize() if item else neither

    view.choose(st.pills, label, name, (None, *scenario.items), None, describe, required=True)


def _presets(scenario: Scenario) -> dict[str, dict[str, object]]:
    """The choices that each one makes."""
    by_hand = {name: _choices(settings) for name, settings in presets_for(scenario).items()}
    return {"Autopilot": _choices(SteeringSettings(), autopilot=True), **by_hand}


def _choices(settings: SteeringSettings, autopilot: bool = False) -> dict[str, object]:
    levels = {str(intent): float(settings.intents.get(intent, 0)) for intent in Intent}
    return {"autopilot": autopilot, "desire": settings.desire, **levels}
