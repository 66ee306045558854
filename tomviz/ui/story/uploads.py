"""Stories that the user uploads. Only a job takes them out of the tab's state."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from tomviz.belief.accuracy.run import AccuracyRequest
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.stories import passages
from tomviz.belief.stories.columns import ROLES, UnknownColumnsError
from tomviz.belief.stories.reader import MAX_STORIES, checked, parse_stories
from tomviz.belief.stories.records import as_rows
from tomviz.belief.stories.sources import keep_stories
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.belief.study.run import StudyRequest, feasible
from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.engine.protocol import ModelSpec
from tomviz.ui import files, jobs, tab_state, view
from tomviz.ui.hosting import is_public
from tomviz.ui.selection import Collection
from tomviz.ui.story.box import LABELS, typed_story
from tomviz.ui.templates import story_template
from tomviz.ui.text import explaining_failures, literal

_MOST_COLUMNS = 40  # that the form asks about
_CHECKED_UNASKED, _MOST_CHECKED = 20, 500  # rewrites, of which the page marks the doubtful ones
_PARTS = {"setup": "Set-up", "event": "Event", "percept": "What follows, such as the percept"}
_ENDINGS = {"missed": "They miss the event", "noticed": "They notice it"}


def pick(model: ModelSpec) -> Story | None:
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
    story = _pick_among(uploaded)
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
            "leaves out those with a doubtful rewrite, until you confirm or correct it."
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
            view.remember(part="traces" if trace else "run", own_source="pick")
            st.switch_page("pages/results.py")


def _pick_among(uploaded: StorySet) -> Story:
    """The address has its place in the file, since its id is in the user's own words."""
    stories = dict(enumerate(uploaded.stories, 1))
    whole = [story for story in uploaded.stories[:_MOST_CHECKED] if story.has_both_endings]
    if len(whole) > _CHECKED_UNASKED and not st.toggle("Mark the doubtful rewrites with ⚑"):
        whole = []
    with st.spinner("Rewriting the stories"):
        doubtful = {story.id for story in whole if rewrite_story(story).doubts}

    def describe(place: int) -> str:
        story = stories[place]
        return f"{'⚑ ' * (story.id in doubtful)}{story.id} · {story.question}"

    return stories[view.choose(st.selectbox, "Try one", "uploaded", stories, 1, describe)]


def _confirm_split(uploaded: StorySet, story: Story) -> None:
    folded = st.expander("Check how it was split, or add its other ending")
    with folded, st.form(f"split_{hash(story)}", border=False):
        record = dict(story.record)
        record |= {
            name: st.text_area(label, record[name], height="content")
            for name, label in _PARTS.items()
        }
        record["protagonist"] = st.text_input(LABELS["protagonist"], story.protagonist)
        told = st.radio("In this ending", _ENDINGS, format_func=_ENDINGS.__getitem__)
        other = st.text_input("The other ending", placeholder="Optional: one sentence")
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
    return typed_story(story.id, shared | endings | answers)
