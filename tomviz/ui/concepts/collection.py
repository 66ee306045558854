"""Choosing among the concepts, and saving, renaming and deleting one."""

from functools import partial

import streamlit as st

from tomviz.concepts import collection
from tomviz.concepts.result import Concept
from tomviz.concepts.vector_files import export_concept
from tomviz.engine.protocol import ModelSpec
from tomviz.store.catalogue import is_shipped
from tomviz.ui import confirmation, files, library, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import explaining_failures, literal

_FORMS = {".zip": "Whole concept", ".safetensors": "Vector", ".gguf": "For llama.cpp"}


def pick(model: ModelSpec) -> Concept | None:
    if not (own := {one.id: one for one in library.ranked(Concept, model.name)}):
        st.info("This model has no concepts yet.")
        return None
    names = {name: one.manifest.name for name, one in own.items()}
    latest = next(iter(own))
    return own[view.choose(st.selectbox, "Concept", "concept", own, latest, names.__getitem__)]


def show(concept: Concept) -> None:
    st.subheader("Keep it", anchor=False)
    with st.container(horizontal=True):
        for suffix, title in _FORMS.items():
            is_unfit = suffix == ".gguf" and 0 in concept.direction
            export, name = partial(export_concept, concept, suffix), f"{concept.id}{suffix}"
            files.download(f"{title} ({suffix[1:]})", export, name, disabled=is_unfit)
        if not is_public():
            _rename(concept)
            if not is_shipped(concept):
                _delete(concept)
    st.caption(literal(f"Made by `{concept.manifest.command}`"))


def _delete(concept: Concept) -> None:
    name, key, act = (
        concept.manifest.name,
        f"delete_{concept.id}",
        partial(collection.delete, concept),
    )
    confirmation.ask("Delete", f"Delete “{name}” for good", key, act, f"Deleted “{name}”.")


def _rename(concept: Concept) -> None:
    with st.popover("Rename"), st.form(f"rename_{concept.id}", border=False), explaining_failures():
        name = st.text_input("New name", concept.manifest.name, collection.MAX_NAME)
        if st.form_submit_button("Rename it"):
            collection.renamed(concept, name)
            st.rerun()
