"""A passage to edit, and its belief lines. The user's words stay in the tab's state."""

from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from tomviz.belief.lines.drawing import PHONE, draw
from tomviz.belief.lines.passage import EXAMPLE, MAX_CHARACTERS, Passage
from tomviz.belief.lines.proposal import propose
from tomviz.belief.lines.result import Lines, follow
from tomviz.belief.lines.topic import About, Topic
from tomviz.engine.protocol import ModelSpec
from tomviz.store.tables import as_csv
from tomviz.ui import files, models, sidebar, stops, tab_state, view
from tomviz.ui.text import explaining_failures, finding

_ABOUT = {"place": "Where it is", "contents": "What is in it", "state": "Its state"}
_ANSWERS = {
    About.PLACE: ("Places", "box, under the bed"),
    About.CONTENTS: ("What may be in it", "biscuits, buttons"),
    About.STATE: ("States", "open, locked"),
}


@dataclass(frozen=True)
class _Draft:
    """`typed` has the people, the thing or the places, where the user has changed them."""

    text: str = EXAMPLE
    typed: dict[str, str] = field(default_factory=dict)


def show(model: ModelSpec) -> None:
    draft = tab_state.setdefault("passage", _Draft())
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.session_state["passage_text"] = draft.text
        st.text_area(
            "The story. Change a sentence, or write your own.",
            key="passage_text",
            height=190,
            max_chars=MAX_CHARACTERS,
            on_change=_edit,
        )
        about = About(view.tab("What they have beliefs about", "about", _ABOUT))
        fields = st.container()
    topic = Topic(about=about)
    with right, explaining_failures():
        passage = Passage.of(draft.text)
        topic = Topic.of(passage, about=about, **draft.typed)
        if worker := models.live(model, "see what it takes each person to believe"):
            client, asked = models.client(worker), (passage, topic)
            with st.spinner("Asking the model after each sentence"):
                if st.session_state.get("proposal_key") != asked:  # the control gets the same one
                    st.session_state.update(proposal=propose(client, *asked), proposal_key=asked)
                lines = follow(client, passage, topic := st.session_state["proposal"])
            _picture(lines, model)
    with fields:
        _fields(topic, draft)


def _edit() -> None:
    """What the user named is forgotten once the passage no longer has it."""
    draft, text = st.session_state["passage"], st.session_state["passage_text"]

    def is_left(entry: str) -> bool:
        word = entry.strip().rpartition(" ")[2].lower()
        return word in text.lower() or word not in draft.text.lower()

    typed = {name: own for name, own in draft.typed.items() if all(map(is_left, own.split(",")))}
    tab_state.keep("passage", _Draft(text, typed))


def _type(name: str) -> None:
    draft = st.session_state["passage"]
    typed = draft.typed | {name: st.session_state[f"passage_{name}"].strip()}
    tab_state.keep("passage", replace(draft, typed={n: own for n, own in typed.items() if own}))


def _fields(topic: Topic, draft: _Draft) -> None:
    fields = {
        "people": ("People", "Ann, Ben", topic.people),
        "thing": ("Thing", "the key", [topic.thing]),
        "places": (*_ANSWERS[topic.about], topic.places),
    }
    for name, (label, example, proposed) in fields.items():
        st.session_state[key := f"passage_{name}"] = draft.typed.get(name, ", ".join(proposed))
        hint = f"Such as: {example}"
        st.text_input(
            label, key=key, max_chars=200, placeholder=hint, on_change=partial(_type, name)
        )
    st.caption("Change any of these, or empty it to have it proposed again.")


def _picture(lines: Lines, model: ModelSpec) -> None:
    wide, narrow = draw(lines), draw(lines, size=PHONE)
    stops.draw(f'<div class="tv-lines">{wide.svg("")}{narrow.svg("")}</div>')
    with st.container(key="outcome"):
        finding(lines.finding)
    with st.container(horizontal=True, vertical_alignment="center"):
        sidebar.offer_twin(model, "lines")
        files.download("SVG", wide.file, "beliefs.svg", "tertiary")
        files.download("CSV", partial(as_csv, lines.table), "beliefs.csv", "tertiary")
    st.caption(
        "After each sentence, the model reads the story so far and is asked what is true, and what "
        "each person thinks. A line that leaves the yellow band is a false belief. Where the model "
        "is unsure, a line forks. These are the model's answers, and a small one is often wrong "
        "unless the story says plainly who leaves and who is told."
    )
