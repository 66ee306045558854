"""The tour's steps, and moving between them."""

from collections.abc import Callable

import streamlit as st

from tomviz.tour import demonstrations
from tomviz.ui import view
from tomviz.ui.tour import belief, negotiation, side_trip
from tomviz.ui.tour.stage import Stage

_TO_TRY = (
    ("Type a story", "story", "See who believes what in it, and switch their belief."),
    ("Haggle with it", "chat", "Watch what it works out about you, and change what it wants."),
    ("Teach it a concept", "concepts", "Give it a dozen pairs of texts, and steer it by them."),
)
_SHORTCUTS = (
    ("Pick or type a story, and change what the model says", "story"),
    ("Negotiate with an agent that reads you", "chat"),
    ("See the results", "results"),
)


def offer_shortcuts() -> None:
    st.divider()
    st.caption("Or skip the tour.")
    for label, page in _SHORTCUTS:
        view.button(label, page)


def meaning(_: Stage) -> None:
    for column, (label, page, about) in zip(st.columns(3, border=True), _TO_TRY, strict=True):
        with column:
            view.button(f"**{label}**", page)
            st.markdown(about)
    left, right = st.columns(2, gap="large")
    left.markdown(
        "**What this shows.** A model's notes hold something about what people know and want. It "
        "can be read, and changing it changes what the model says."
    )
    right.markdown(
        "**What it doesn't.** It doesn't show that the model understands anyone, or takes their "
        "view. This one had to be taught, it fails stories unlike those that it learned from, "
        "and large ones may differ."
    )
    st.warning(
        f"**The risk.** You were told that the {demonstrations.SCENARIO.role} was reading you and "
        "being steered. A shop, a campaign or a scammer could do both without asking, and nothing "
        "in the replies would give it away. The readings can also be wrong. Use this on people "
        "only with their consent, and let them see and correct what it reads."
    )
    view.button("See the evidence", "results")


STEPS: dict[str, tuple[str, Callable[[Stage], None]]] = {
    "guess": ("Your guess", belief.guess),
    "answer": ("A small model tries", belief.answer),
    "taught": ("The same model, taught", belief.taught),
    "change": ("Change the story", belief.change),
    "where": ("Where it keeps the belief", belief.where),
    "switch": ("Switch it", belief.switch_it),
    "shoes": ("Side trip: into their shoes", side_trip.shoes),
    "flip": ("Side trip: flip it", side_trip.flip_it),
    "haggle": ("Haggle", negotiation.haggle),
    "gain": ("What reading you wins it", negotiation.gain),
    "meaning": ("Three things to try", meaning),
}
_SIDE_TRIP = ("shoes", "flip")


def pick_step() -> str:
    """`page.js` presses these buttons for Page Up and Page Down, which a clicker sends."""
    step = view.chosen("stop", STEPS, "guess")
    path = [own for own in STEPS if own not in _SIDE_TRIP or step in _SIDE_TRIP]
    at = path.index(step)
    with st.container(horizontal=True, vertical_alignment="center", key="steps"):
        count = f"{at + 1} of {len(path)} · " if step not in _SIDE_TRIP else ""
        st.subheader(count + STEPS[step][0], anchor=False)
        buttons = st.container(horizontal=True, width="content")
        for label, to in (("Back", at - 1), ("Next", at + 1)):
            buttons.button(
                label,
                key=label,
                type="primary" if to > at else "secondary",
                disabled=not 0 <= to < len(path),
                on_click=view.remember,
                kwargs={"stop": path[to % len(path)], "nudge": ""},
            )
    return step
