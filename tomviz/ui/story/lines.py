"""A passage's belief lines, in the taught model beside the stock one."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from tomviz.belief.lines.drawing import PHONE, draw
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.proposal import propose
from tomviz.belief.lines.result import Lines, follow
from tomviz.belief.lines.topic import About, Topic
from tomviz.belief.lines.typed import topic_of
from tomviz.belief.stories.story import Story
from tomviz.engine.supervisor import Worker
from tomviz.store.tables import as_csv
from tomviz.ui import files, models, selection, stops, tab_state, view
from tomviz.ui.text import explaining_failures, finding

_ABOUT = {"place": "Where it is", "contents": "What is in it", "state": "Its state"}
_ANSWERS = {
    About.PLACE: ("Places", "box, under the bed"),
    About.CONTENTS: ("What may be in it", "biscuits, buttons"),
    About.STATE: ("States", "open, locked"),
}


def show(text: str, story: Story | None) -> None:
    topic, drawn = Topic(), list[Lines]()
    with explaining_failures():
        topic = _given(text, story)
        for model in selection.twins():
            if not (worker := models.live(model, "see what it takes each person to believe")):
                break
            topic = topic if drawn else proposed(worker, text, story)  # the control gets the same
            with st.spinner("Asking the model after each sentence"):
                drawn.append(_followed(worker, Passage.of(text), topic))
    if drawn:
        _picture(drawn)
    with st.expander("Who and what is followed", expanded=not drawn):
        view.tab("What they have beliefs about", "about", _ABOUT, topic.about)
        _fields(text, topic)


def proposed(worker: Worker, text: str, story: Story | None) -> Topic:
    asked = Passage.of(text), _given(text, story)
    if st.session_state.get("proposal_key") != asked:
        with st.spinner("Reading the story"):
            topic = propose(models.client(worker), *asked)
        st.session_state.update(proposal=topic, proposal_key=asked)
    return st.session_state["proposal"]


def carry_over(old: str, new: str) -> None:
    """What the user named is forgotten once the passage no longer has it."""

    def is_left(entry: str) -> bool:
        word = entry.strip().rpartition(" ")[2].lower()
        return word in new.lower() or word not in old.lower()

    left = {name: own for name, own in _typed(old).items() if all(map(is_left, own.split(",")))}
    tab_state.keep("followed", (new, left))


def _typed(text: str) -> dict[str, str]:
    """The people, the thing or the places, where the user has changed them for that passage."""
    of, typed = st.session_state.get("followed", ("", {}))
    return typed if of == text else {}


def _given(text: str, story: Story | None) -> Topic:
    passage = Passage.of(text)
    own = topic_of(story, passage) if story else Topic()
    about = About(view.chosen("about", _ABOUT, own.about))
    own = own if about is own.about else Topic(own.people, about=about)
    typed = Topic.of(passage, about=about, **_typed(text))
    return replace(own, **{name: getattr(typed, name) for name in _typed(text)})


def _followed(worker: Worker, passage: Passage, topic: Topic) -> Lines:
    known = st.session_state.setdefault("lines", {})
    if known.get(worker.spec, [None])[0] != (passage, topic):
        known[worker.spec] = (passage, topic), follow(models.client(worker), passage, topic)
    return known[worker.spec][1]


def _fields(text: str, topic: Topic) -> None:
    def keep(name: str) -> None:
        typed = _typed(text) | {name: st.session_state[f"passage_{name}"].strip()}
        tab_state.keep("followed", (text, {n: own for n, own in typed.items() if own}))

    fields = {
        "people": ("People", "Ann, Ben", topic.people),
        "thing": ("Thing", "the key", [topic.thing]),
        "places": (*_ANSWERS[topic.about], topic.places),
    }
    for name, (label, example, found) in fields.items():
        st.session_state[key := f"passage_{name}"] = _typed(text).get(name, ", ".join(found))
        hint = f"Such as: {example}"
        st.text_input(
            label, key=key, max_chars=200, placeholder=hint, on_change=partial(keep, name)
        )
    st.caption("Change any of these, or empty it to have it proposed again.")


def _picture(drawn: list[Lines]) -> None:
    wide, narrow = draw(*drawn), "".join(draw(own, size=PHONE).svg("") for own in drawn)
    stops.draw(f'<div class="tv-lines">{wide.svg("")}<div>{narrow}</div></div>')
    with st.container(key="outcome"):
        finding(*(own.finding for own in drawn))
    st.caption(
        "After each sentence, the model reads the story so far and is asked what is true, and what "
        "each person thinks. A line that leaves the yellow band is a false belief, and it forks "
        "where the model is unsure. The taught model has practised on other stories, and is still "
        "often wrong unless a story says plainly who leaves and who is told."
    )
    table = pd.concat(own.table.assign(model=own.model) for own in drawn)
    with st.container(horizontal=True):
        files.download("SVG", wide.file, "beliefs.svg", "tertiary")
        files.download("CSV", partial(as_csv, table), "beliefs.csv", "tertiary")
