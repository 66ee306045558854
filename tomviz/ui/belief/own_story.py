"""A story that the user writes, and the flips of any story of their own."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial

import streamlit as st

from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.reader import checked, parse_stories
from tomviz.belief.stories.records import COLUMNS, EmptyPartError, story_from
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Story
from tomviz.belief.study.estimates import opening_story
from tomviz.belief.study.live import FlipMap, flip_map, mapped_layers
from tomviz.belief.study.result import Study
from tomviz.data.tables import tidy
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError, prefixed
from tomviz.ui import models, tab_state, view
from tomviz.ui.belief import tune
from tomviz.ui.text import explaining_failures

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
_WRITTEN = "your story"


def write_one(study: Study | None) -> Story | None:
    """The form opens on an example. The draft outlasts the form's widgets."""
    view.receive("written", _open)
    story: Story | None = st.session_state.get("written")
    examples = {own.id: own for own in load_stories("builtin").stories}
    example = examples.get(opening_story(study) if study else "") or next(iter(examples.values()))
    parts: dict[str, str] = tab_state.setdefault("draft", {})
    shown = asdict(story or example) | parts
    with st.container(border=True):
        left, right = st.columns(2)
        for index, name in enumerate(COLUMNS):
            column = left if index < 3 else right
            widget = partial(column.text_area, height=124) if name == "setup" else column.text_input
            parts[name] = tidy(widget(LABELS[name], shown[name], key=f"story_{name}") or "")
        left.caption("Write in the present tense, and give each answer as a whole sentence.")
        buttons = st.container(horizontal=True)
        if buttons.button("Try it", type="primary"):
            with explaining_failures():
                story = typed_story(_WRITTEN, parts)
                tab_state.keep("written", story)
        if story:
            with buttons:
                view.offer_link("this story", "written", partial(_as_json, story))
    return story


def typed_story(name: str, parts: Mapping[str, object]) -> Story:
    """From a form, whose faults are named by their labels."""
    try:
        with prefixed("Not yet:"):
            return checked(story_from(name, parts))
    except EmptyPartError as error:
        raise TomvizError(f"Not yet: “{LABELS[error.part]}” is empty. Fill it in.") from error


def live_map(study: Study, worker: Worker, story: Story, rewrite: Rewrite) -> FlipMap:
    key = (study.id, story, rewrite)
    if st.session_state.get("flip_map_key") != key:
        with st.spinner("Asking the model, and editing each layer"):
            pairs = {
                layer: tune.training_pairs(study, worker, layer) for layer in mapped_layers(study)
            }
            found = flip_map(study, models.client(worker), story, study.projections[0], pairs)
        st.session_state.update(flip_map_key=key, flip_map=found)
    return st.session_state["flip_map"]


def _as_json(story: Story) -> str:
    return json.dumps({name: getattr(story, name) for name in COLUMNS}, ensure_ascii=False)


def _open(written: str) -> None:
    """A link's story takes the place of the draft."""
    with prefixed("The story in this link can't be used."):
        tab_state.keep("written", replace(parse_stories(written.encode())[0], id=_WRITTEN))
    tab_state.keep("draft", {})
    for name in COLUMNS:
        st.session_state.pop(f"story_{name}", None)
