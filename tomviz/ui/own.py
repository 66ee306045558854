"""The user's own stories, written or uploaded. Only a study takes them out of the session."""

import json
from dataclasses import asdict, replace
from functools import partial

import pandas as pd
import streamlit as st

from tomviz.artifacts.kinds.study import Study
from tomviz.backends.protocol import ModelSpec
from tomviz.data.sources import keep_stories, load_stories
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.story_files import MAX_STORIES, checked, parse_stories
from tomviz.data.story_records import COLUMNS, story_from
from tomviz.data.tables import tidy
from tomviz.data.templates import story_template
from tomviz.errors import prefixed
from tomviz.perspective.analysis.headline import opening_story
from tomviz.perspective.live import EditedStory, flip_map, mapped_layers
from tomviz.perspective.request import StudyRequest
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.study import feasible
from tomviz.runtime.supervisor import Worker
from tomviz.ui import files, jobs, models, tune, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import explaining_failures, literal

_LABELS = {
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
    """The story lives in the link. The form opens on an example."""
    story = None
    with explaining_failures(), prefixed("The story in this link can't be used."):
        story = _from_link()
    examples = {own.id: own for own in load_stories("builtin").stories}
    example = examples.get(opening_story(study) if study else "") or next(iter(examples.values()))
    shown = asdict(story or example)
    with st.form("write"):
        parts, (left, right) = {}, st.columns(2)
        for index, name in enumerate(COLUMNS):
            column = left if index < 3 else right
            widget = partial(column.text_area, height=124) if name == "setup" else column.text_input
            parts[name] = tidy(widget(_LABELS[name], shown[name], key=f"story_{name}") or "")
        left.caption("Write in the present tense, and give each answer as a whole sentence.")
        if st.form_submit_button("Try it", type="primary"):
            with explaining_failures():
                with prefixed("Not yet:"):
                    story = checked(story_from(_WRITTEN, parts))
                view.remember(written=json.dumps(parts, ensure_ascii=False))
    return story


def upload_some(model: ModelSpec) -> Story | None:
    """The one of them that the user picks."""
    files.upload(
        f"Up to {MAX_STORIES:,} stories, as CSV, TSV, Excel, JSON or text", "story_file", _take
    )
    files.templates("stories", story_template)
    uploaded: StorySet | None = st.session_state.get("own_stories")
    if not uploaded:
        return None
    stories = {story.id: story for story in uploaded.stories}
    with st.expander(literal(f"{uploaded.source}: {len(stories):,} stories")):
        files.table(
            pd.DataFrame(one.record for one in uploaded.stories), "own-stories", hide_index=True
        )
    if not is_public():
        if st.button("Run the whole study on them", type="primary"):
            with explaining_failures():
                jobs.start(feasible(StudyRequest(str(keep_stories(uploaded)), model)))
                st.switch_page("pages/run.py")
        st.caption(
            "A study keeps only the stories that the model gets right, so give it 20 or more."
        )
    name = st.selectbox("Try one", stories, format_func=lambda s: f"{s} · {stories[s].question}")
    return stories[name]


def live_map(study: Study, worker: Worker, story: Story, rewrite: Rewrite) -> EditedStory:
    key = (study.id, story, rewrite)
    if st.session_state.get("flip_map_key") != key:
        with st.spinner("Asking the model, and editing each layer"):
            pairs = {
                layer: tune.training_pairs(study, worker, layer) for layer in mapped_layers(study)
            }
            found = flip_map(study, models.client(worker), story, study.projections[0], pairs)
        st.session_state.update(flip_map_key=key, flip_map=found)
    return st.session_state["flip_map"]


def _from_link() -> Story | None:
    written = view.text("written")
    return replace(parse_stories(written.encode())[0], id=_WRITTEN) if written else None


def _take(name: str, content: bytes) -> None:
    stories = parse_stories(content)
    st.session_state["own_stories"] = StorySet(name, Condition.FORWARD_BELIEF, stories)
