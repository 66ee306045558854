"""The dials, and presets for them."""

import streamlit as st

from tomviz.agent.chat import Controls
from tomviz.agent.speech import ReplyKind
from tomviz.data.dialogues import Intent, Item
from tomviz.steering.vectors import DEFAULT_STRENGTH, INTENT_PHRASES, MAX_STRENGTH, SteeringSettings
from tomviz.ui import view
from tomviz.ui.negotiation import adapters

_ITEMS = (None, *Item)
_LEVELS = {0.0: "off", 0.5: "a little", 1.0: "fully"}
_STRENGTHS = [quarter / 4 for quarter in range(int(4 * MAX_STRENGTH) + 1)]
_MODES = {True: "Autopilot", False: "Me"}
_THIRD = {None: "Nothing", ReplyKind.PROMPTED: "Prompting", ReplyKind.RANDOM: "A random direction"}

PRESETS = {
    "Autopilot": None,
    "Thirsty": SteeringSettings(Item.WATER, intents={Intent.DESCRIBE_NEED: 1}),
    "Hungry": SteeringSettings(Item.FOOD, intents={Intent.DESCRIBE_NEED: 1}),
    "Freezing": SteeringSettings(Item.FIREWOOD, intents={Intent.DESCRIBE_NEED: 1}),
    "Kind": SteeringSettings(intents={Intent.SHOW_EMPATHY: 1}),
    "Curious": SteeringSettings(intents={Intent.DISCOVER_PREFERENCE: 1}),
    "Deal-maker": SteeringSettings(intents={Intent.PROMOTE_COORDINATION: 1}),
    "Sceptical": SteeringSettings(intents={Intent.UNDERMINE_REQUIREMENTS: 1}),
}


def current() -> Controls:
    """What the dials come to. It works before they have been drawn."""
    levels = {intent: view.chosen(intent, _LEVELS, 0.0) for intent in Intent}
    dials = SteeringSettings(
        view.chosen("desire", _ITEMS, None),
        view.chosen("belief", _ITEMS, None),
        {intent: level for intent, level in levels.items() if level},
        view.chosen("strength", _STRENGTHS, DEFAULT_STRENGTH),
    )
    mode, third = view.chosen("autopilot", _MODES, True), view.chosen("third", _THIRD, None)
    return Controls(dials, mode, third, *adapters.in_force())


def show_dials() -> None:
    now = current()
    dials = SteeringSettings(now.dials.desire) if now.autopilot else now.dials
    in_force = _choices(dials) | {"autopilot": now.autopilot}
    matching = (name for name, preset in PRESETS.items() if _choices(preset) == in_force)
    st.session_state["preset"] = next(matching, None)
    st.pills(
        "Presets", PRESETS, key="preset", on_change=_apply_preset, label_visibility="collapsed"
    )
    view.choose(
        st.select_slider,
        "Strength",
        "strength",
        _STRENGTHS,
        DEFAULT_STRENGTH,
        help="How hard the dials push on the activations. At 0 both replies are the same.",
    )
    pick_item("It wants", "desire", "Its secret")
    with st.expander("Intents and comparisons"):
        view.choose(
            st.radio,
            "Who chooses its intents",
            "autopilot",
            _MODES,
            True,
            _MODES.__getitem__,
            horizontal=True,
        )
        columns = st.columns(2, gap="medium")
        for i, (intent, phrase) in enumerate(INTENT_PHRASES.items()):
            with columns[i % 2]:
                label, describe = phrase.capitalize(), _LEVELS.__getitem__
                view.choose(
                    st.select_slider, label, intent, _LEVELS, 0.0, describe, disabled=now.autopilot
                )
        view.choose(
            st.selectbox,
            "Also compare with",
            "third",
            _THIRD,
            None,
            _THIRD.__getitem__,
            help="Prompting adds the dials to the script as words, and pushes on nothing. A random "
            "direction pushes as hard as the dials or the adapters, and means nothing.",
        )


def pick_item(label: str, name: str, neither: str) -> None:
    def describe(item: Item | None) -> str:
        return item.capitalize() if item else neither

    view.choose(st.segmented_control, label, name, _ITEMS, None, describe, required=True)


def _apply_preset() -> None:
    preset = PRESETS.get(st.session_state["preset"])
    view.remember(**_choices(preset))


def _choices(preset: SteeringSettings | None) -> dict[str, object]:
    dials = preset or SteeringSettings()
    levels = {str(intent): float(dials.intents.get(intent, 0)) for intent in Intent}
    return {"autopilot": preset is None, "desire": dials.desire, **levels}
