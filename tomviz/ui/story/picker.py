"""Which story is on show: a picked one, an uploaded one, or whatever is in the box."""

import streamlit as st

from tomviz.belief.stories.story import Story
from tomviz.belief.study.estimates import opening_story
from tomviz.tour.result import Recording
from tomviz.ui import header, library, selection, view
from tomviz.ui.story import box, uploads

_SOURCES = {"pick": "Pick one", box.WRITE: "Yours", "upload": "Upload"}


def pick() -> tuple[str, Story | None]:
    """Its passage, and the story, unless no question has been put to the passage yet."""
    box.take_up_link()
    source = view.tab("Which story", "own_source", _SOURCES)
    if source == "pick":
        with st.container(horizontal=True, gap="small", vertical_alignment="bottom", key="finder"):
            header.pick_stories("Stories: built-in, BigToM and more")
            query = st.text_input(
                "Search", placeholder="Search", label_visibility="collapsed", width=110
            )
        return box.show(_pick_named(query))
    if source == box.WRITE:
        shown = box.show_own(_chosen)
    else:
        shown = box.show(uploads.pick(selection.current().model))
    with st.expander("Which study the α edit comes from"):
        header.pick_stories()
    return shown


def _chosen() -> Story:
    stories = selection.require_stories(selection.current())
    return stories[view.chosen("story", stories, _opening(stories))]


def _opening(stories: dict[str, Story]) -> str:
    """The tour's story, or else one that flips."""
    for recording in library.every(Recording):
        if (toured := recording.manifest.flip.story.id) in stories:
            return toured
    flipping = [opening_story(study)] if (study := selection.current().study) else []
    return next(own for own in (*flipping, *stories) if own in stories)


def _pick_named(query: str) -> Story | None:
    """Among those that have every word of the query."""
    every, words = selection.require_stories(selection.current()), query.casefold().split()
    stories = {key: own for key, own in every.items() if all(w in _text_of(own) for w in words)}
    if not stories:
        st.info("No story has all of those words. Try fewer.")
        return None
    key = view.choose(
        st.selectbox,
        "Story",
        "story",
        stories,
        _opening(stories),
        lambda own: f"{own} · {stories[own].question}",
        label_visibility="collapsed",
    )
    if view.is_unmet("story", stories) and not words:
        st.caption("The link's story isn't among these, so this is another.")
    else:
        view.remember(story=key)  # or another model's study would open on another
    return stories[key]


def _text_of(story: Story) -> str:
    told = story.true_belief
    parts = story.id, told.story, story.missed, story.question, *told.choices, *story.other_answers
    return " ".join(parts).casefold()
