"""Stories that the user writes or uploads. Only a job takes them out of the tab's state."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial

import pandas as pd
import streamlit as st

from tomviz.belief.accuracy.run import AccuracyRequest
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories import passages
from tomviz.belief.stories.columns import ROLES, UnknownColumnsError
from tomviz.belief.stories.reader import MAX_STORIES, checked, parse_stories
from tomviz.belief.stories.records import COLUMNS, EmptyPartError, as_rows, story_from
from tomviz.belief.stories.sources import keep_stories, load_stories
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.belief.study.estimates import opening_story
from tomviz.belief.study.live import FlipMap, flip_map, mapped_layers
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest, feasible
from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.data.tables import tidy
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError, prefixed
from tomviz.ui import files, jobs, models, tab_state, view
from tomviz.ui.belief import tune
from tomviz.ui.hosting import is_public
from tomviz.ui.sidebar import Collection
from tomviz.ui.templates import story_template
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
_MOST_COLUMNS = 40  # that the form asks about
_MOST_CHECKED = 500  # rewrites, of which the page marks the doubtful ones
_PARTS = {"setup": "Set-up", "event": "Event", "percept": "What follows, such as the percept"}
_ENDINGS = {"missed": "They miss the event", "noticed": "They notice it"}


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
            parts[name] = tidy(widget(_LABELS[name], shown[name], key=f"story_{name}") or "")
        left.caption("Write in the present tense, and give each answer as a whole sentence.")
        buttons = st.container(horizontal=True)
        if buttons.button("Try it", type="primary"):
            with explaining_failures():
                story = _typed_story(_WRITTEN, parts)
                tab_state.keep("written", story)
        if story:
            with buttons:
                view.offer_link("this story", "written", partial(_as_json, story))
    return story


def _typed_story(name: str, parts: Mapping[str, object]) -> Story:
    """From a form, whose faults are named by their labels."""
    try:
        with prefixed("Not yet:"):
            return checked(story_from(name, parts))
    except EmptyPartError as error:
        raise TomvizError(f"Not yet: “{_LABELS[error.part]}” is empty. Fill it in.") from error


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


def upload_some(model: ModelSpec) -> Story | None:
    """The one of them that the user picks."""
    label = f"Up to {MAX_STORIES:,} stories: a table, JSON, text, or a published set's own file"
    files.upload(label, "story_file", _take, MAX_CORPUS_BYTES)
    files.templates("stories", story_template)
    if unknown := st.session_state.get("unknown_columns"):
        _ask_for_columns(*unknown)
        return None
    uploaded: StorySet | None = st.session_state.get("own_stories")
    if not uploaded:
        return None
    with st.expander(literal(f"{uploaded.source}: {len(uploaded.stories):,} stories")):
        files.table(pd.DataFrame(as_rows(uploaded.stories)), "own-stories", hide_index=True)
    if not is_public():
        _offer_jobs(uploaded, model)
    story = _pick(uploaded)
    if not story.has_both_endings:
        _confirm_split(uploaded, story)
    return story


def _take(name: str, content: bytes, columns: str | None = None) -> None:
    try:
        stories = parse_stories(content, columns=columns)
    except UnknownColumnsError as error:
        if columns:
            raise
        tab_state.keep(
            "unknown_columns", (name, content, pd.DataFrame(error.preview)), len(content)
        )
        return
    uploaded = StorySet(name, Condition.FORWARD_BELIEF, stories)
    tab_state.keep("own_stories", uploaded, len(content))
    tab_state.keep("unknown_columns", None)
    view.remember(uploaded="")


def _ask_for_columns(name: str, content: bytes, preview: pd.DataFrame) -> None:
    st.info("What does each column hold? It takes a story, a question, its answer and a wrong one.")
    st.dataframe(preview.astype(str), hide_index=True)
    names = tuple(preview.columns[:_MOST_COLUMNS])
    with st.form("columns", border=False):
        with st.container(horizontal=True):
            roles = [
                st.selectbox(
                    literal(column) or "No name",
                    ROLES,
                    ROLES.index(guess) if guess in ROLES else None,
                    key=f"column_{at}_{column}",
                    placeholder="Your own",
                    width=180,
                )
                for at, (column, guess) in enumerate(
                    zip(names, passages.roles_of(names), strict=True)
                )
            ]
        if st.form_submit_button("Read the stories", type="primary"):
            with explaining_failures():
                _take(name, content, ",".join(role or "-" for role in roles))
                st.rerun()


def _offer_jobs(uploaded: StorySet, model: ModelSpec) -> None:
    has_pairs = any(story.has_both_endings for story in uploaded.stories)
    with st.container(horizontal=True):
        study = has_pairs and st.button("Run the whole study on them", type="primary")
        accuracy = st.button("Measure accuracy", type="secondary" if has_pairs else "primary")
        trace = st.button("Trace them")
    if has_pairs:
        st.caption(
            "A study keeps only the stories that the model gets right, so give it 20 or more. It "
            "leaves out those marked ⚑ below, until you confirm or correct their rewrites."
        )
    if study or accuracy or trace:
        with explaining_failures():
            source = str(keep_stories(uploaded))
            tab_state.keep("kept_stories", [*st.session_state.get("kept_stories", ()), source])
            view.remember(stories=Collection(source))
            if not trace:
                jobs.start(
                    feasible(StudyRequest(source, model))
                    if study
                    else AccuracyRequest(source, model)
                )
            st.switch_page("pages/trace.py" if trace else "pages/run.py")


def _pick(uploaded: StorySet) -> Story:
    """The address has its place in the file, since its id is in the user's own words."""
    stories = dict(enumerate(uploaded.stories, 1))
    whole = (story for story in uploaded.stories[:_MOST_CHECKED] if story.has_both_endings)
    doubtful = {story.id for story in whole if rewrite_story(story).doubts}

    def describe(place: int) -> str:
        story = stories[place]
        return f"{'⚑ ' * (story.id in doubtful)}{story.id} · {story.question}"

    return stories[view.choose(st.selectbox, "Try one", "uploaded", stories, 1, describe)]


def _confirm_split(uploaded: StorySet, story: Story) -> None:
    folded = st.expander("Check how it was split, or add its other ending", expanded=True)
    with folded, st.form(f"split_{hash(story)}", border=False):
        record, (left, right) = dict(story.record), st.columns(2)
        record |= {
            name: left.text_area(label, record[name], height="content")
            for name, label in _PARTS.items()
        }
        record["protagonist"] = right.text_input(_LABELS["protagonist"], story.protagonist)
        told = right.radio("In this ending", _ENDINGS, format_func=_ENDINGS.__getitem__)
        other = right.text_input("The other ending", placeholder="Optional: one sentence")
        is_sent = st.form_submit_button("Confirm")
    if is_sent:
        with explaining_failures():
            new = _with_ending(story, record, told, other) if other.strip() else _resplit(record)
            new = replace(new, own_columns=story.own_columns)
            stories = tuple(new if one.id == story.id else one for one in uploaded.stories)
            tab_state.keep("own_stories", replace(uploaded, stories=stories))
            st.rerun()


def _resplit(record: dict[str, object]) -> Story:
    return checked(passages.story_from("", passages.fields_of(record)))


def _with_ending(story: Story, record: dict[str, object], told: str, other: str) -> Story:
    """The other ending's answer is the story's rival wrong one."""
    (untold,) = _ENDINGS.keys() - {told}
    endings = {told: record["percept"], untold: other, "other_answers": list(story.other_answers)}
    answers = {
        f"answer_if_{told}": story.answer_if_missed,
        f"answer_if_{untold}": story.answer_if_noticed,
    }
    shared = {name: record[name] for name in ("protagonist", "setup", "event", "question")}
    return _typed_story(story.id, shared | endings | answers)
