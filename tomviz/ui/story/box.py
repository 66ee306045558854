"""The box that holds a story's passage, and the form for its parts. The tab keeps both."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from tomviz.belief.lines import typed
from tomviz.belief.lines.passage import Passage
from tomviz.belief.stories.reader import MAX_STORY_CHARACTERS, checked, parse_stories
from tomviz.belief.stories.records import COLUMNS, EmptyPartError, story_from
from tomviz.belief.stories.story import Story
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError, prefixed
from tomviz.ui import models, selection, tab_state, view
from tomviz.ui.story import lines
from tomviz.ui.text import explaining_failures, literal

WRITE = "write"
LABELS = {
    "protagonist": "Who is it about?",
    "setup": "What do they know at first?",
    "event": "What changes?",
    "noticed": "One ending: they notice it",
    "missed": "The other: they miss it",
    "question": "The question",
    "answer_if_noticed": "The answer if they noticed",
    "answer_if_missed": "The answer if they missed it",
}


@dataclass(frozen=True)
class _Written:
    """A new passage has no `story` yet. `earlier` is one that an edit of another story replaced."""

    text: str
    story: Story | None
    earlier: "_Written | None" = None


def take_up_link() -> None:
    def take(written: str) -> None:
        with prefixed("The story in this link can't be used."):
            story = replace(parse_stories(written.encode())[0], id=typed.NAME)
        view.remember(own_source="")
        _keep(story.false_belief.story, story)

    view.receive("written", take)


def show(story: Story | None) -> tuple[str, Story | None]:
    return _show(story.false_belief.story, story) if story else ("", None)


def show_own(example: Callable[[], Story]) -> tuple[str, Story | None]:
    """Until the user has written one, it has the `example` to write over."""
    if not (written := st.session_state.get("written")):
        return show(example())
    shown = _show(written.text, written.story or _asked_about(written.text))
    with st.container(horizontal=True):
        if story := shown[1]:
            view.offer_link("this story", "written", partial(_as_json, story))
        if written.earlier:
            back = replace(written.earlier, earlier=replace(written, earlier=None))
            st.button("Back to my earlier story", on_click=tab_state.keep, args=("written", back))
    return shown


def typed_story(name: str, parts: Mapping[str, object]) -> Story:
    """From a form, whose faults are named by their labels."""
    try:
        with prefixed("Not yet:"):
            return checked(story_from(name, parts))
    except EmptyPartError as error:
        raise TomvizError(f"Not yet: “{LABELS[error.part]}” is empty. Fill it in.") from error


def _show(text: str, story: Story | None) -> tuple[str, Story | None]:
    def edit() -> None:
        new = st.session_state["passage_text"]
        lines.carry_over(text, new)
        _keep(new, story and typed.edited(story, new))

    st.session_state["passage_text"] = text
    st.text_area(
        "**Type your own story** over this one, or change a word",
        key="passage_text",
        height=210,
        max_chars=MAX_STORY_CHARACTERS,
        on_change=edit,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"*{literal(story.question)}*" if story else "", width="stretch")
        st.button("Update", type="primary")  # leaving the box is what sends it
    if story:
        with st.expander("Its question, answers and other ending"):
            _form(story)
    return text, story


def _keep(text: str, story: Story | None) -> None:
    last: _Written | None = st.session_state.get("written")
    is_same = view.text("own_source") == WRITE
    earlier = last and (last.earlier if is_same else replace(last, earlier=None))
    tab_state.keep("written", _Written(text, story, earlier))
    view.remember(own_source=WRITE)


def _asked_about(text: str) -> Story | None:
    """None while the model is on its way, or can't tell what it is about. The lines then say so."""
    if worker := models.ready(selection.twins()[0]):
        with suppress(TomvizError):
            return typed.story_about(Passage.of(text), lines.proposed(worker, text, None))
    return None


def _form(story: Story) -> None:
    """What is typed here outlasts the form's widgets, for as long as the story stays."""
    of, parts = st.session_state.get("draft", (story, {}))
    parts = {name: getattr(story, name) for name in COLUMNS} | (parts if of == story else {})

    def keep() -> None:
        tab_state.keep("draft", (story, {own: st.session_state[f"story_{own}"] for own in COLUMNS}))

    for name, text in parts.items():
        st.session_state[key := f"story_{name}"] = text
        (st.text_area if name == "setup" else st.text_input)(LABELS[name], key=key, on_change=keep)
    st.caption("Give each answer as a whole sentence.")
    if st.button("Try it"):
        with explaining_failures():
            new = typed_story(typed.NAME, {name: tidy(text) for name, text in parts.items()})
            _keep(new.false_belief.story, new)
            st.rerun()


def _as_json(story: Story) -> str:
    if story.has_both_endings and story.event:
        return json.dumps({name: getattr(story, name) for name in COLUMNS}, ensure_ascii=False)
    if story.has_both_endings:  # a file needs an event, so the set-up lends its last sentence
        *rest, last = Passage.of(story.setup).sentences
        return _as_json(replace(story, setup=" ".join(rest) or last, event=last))
    return json.dumps(story.record, ensure_ascii=False)
