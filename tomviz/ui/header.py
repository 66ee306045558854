"""A page's title, with the choice of model beside it, and the choice of stories and their study."""

import streamlit as st

from tomviz.belief.stories.sources import NAMED
from tomviz.belief.study.result import Study
from tomviz.core.model import short_name, split_name
from tomviz.core.text import listed
from tomviz.ui import library, models, selection, view
from tomviz.ui.hosting import is_public
from tomviz.ui.selection import Selection
from tomviz.ui.text import literal


def draw(title: str, with_taught: bool = False) -> None:
    """A taught model is on offer only where beliefs are the subject."""
    now, names = selection.current(), selection.model_names()
    model = now.model if with_taught else now.model.stock
    names = names if with_taught else list({split_name(own)[0]: None for own in names})
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        st.title(title, anchor=False)
        models.status(model)
        view.choose(
            st.selectbox,
            "Model",
            "model",
            names,
            model.name,
            short_name,
            disabled=is_public(),
            label_visibility="collapsed",
            width=260,
        )
    _say_what_the_link_lacks(now, with_taught)
    for problem in library.problems():
        st.warning(literal(str(problem)))


def pick_stories(label: str = "Stories", **look: object) -> None:
    """With a choice of study too, where they have several."""
    now = selection.current()
    options, studies = selection.collections(), {own.id: own for own in selection.studies(now)}
    view.choose(st.selectbox, label, "stories", options, now.collection, lambda c: c.title, **look)
    if now.study and len(studies) > 1:
        describe = {name: _scope(own) for name, own in studies.items()}.__getitem__
        view.choose(st.selectbox, "Study", "study", studies, now.study.id, describe, **look)
    if now.study and now.collection.source not in NAMED:
        view.remember(study=now.study.id)


def _say_what_the_link_lacks(now: Selection, with_stories: bool) -> None:
    is_found, studies = now.study and now.study.id == view.text("study"), library.every(Study)
    lacks = {
        "stories": not is_found and view.is_unmet("stories", selection.collections()),
        "study": view.is_unmet("study", (one.id for one in studies)),
    }
    lacks = (lacks if with_stories else {}) | {
        "model": view.is_unmet("model", selection.model_names())
    }
    if missing := [name for name, is_missing in lacks.items() if is_missing]:
        shown = f"{now.collection.title} on " * with_stories + short_name(now.model.name)
        st.info(
            literal(
                f"This tomviz lacks the link's {listed(missing)}, so this page shows {shown}. "
                "The link's sender can export their result from Results, under Share."
            )
        )


def _scope(study: Study) -> str:
    size = f"Study: {len(study.stories)} stories, {len(study.manifest.layers)} layers"
    return f"{size}, read by {study.manifest.readout} ({selection.dated(study)})"
