"""A concept's report, trying it out and keeping it."""

from functools import partial
from html import escape

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tomviz.concepts import activations
from tomviz.concepts.collection import MAX_NAME, delete, renamed
from tomviz.concepts.report import Findings, accuracy_by_layer, dose_response, trade_off
from tomviz.concepts.result import Concept
from tomviz.concepts.vector_files import export_concept
from tomviz.core import style
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.store.catalogue import is_shipped
from tomviz.ui import confirmation, files, library, models, view
from tomviz.ui.cards import bar
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation.markup import bubble, panel
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import explaining_failures, finding, literal

_EXAMPLE = "warm"  # which opens until the user has made one
_FORMS = {".zip": "Whole concept", ".safetensors": "Vector", ".gguf": "For llama.cpp"}


def show(concept: Concept) -> None:
    if not concept.manifest.fitting:
        st.info("It was imported or combined, so it has no probe, and nothing here has tested it.")
        return
    report = Findings(concept)
    pair = report.pairs.iloc[0]
    st.caption(literal(f"One of its pairs: “{pair['positive']}” against “{pair['negative']}”"))
    with st.container(key="outcome"):
        finding(report.verdict)
    st.container(key="samples").html("".join(_replies(row) for _, row in report.samples.iterrows()))
    if report.trials is not None:
        plot(kept(_trade_off, concept), "trade_off")
    for note in report.fitting.notes:
        st.warning(literal(note))
    with st.expander("Every reply, and how well it is read and steered"):
        if report.trials is not None:
            st.caption("The concept's own probe judges whether a reply shows it, and can be wrong.")
            files.table(report.trials.round(2), "replies", hide_index=True)
        else:
            files.table(report.samples, "replies", hide_index=True)
        finding(report.on_reading)
        plot(accuracy_by_layer(report), "accuracy")
        finding(report.on_steering, report.on_fluency)
        plot(dose_response(report), "dose")
        files.table(report.spread.round(2), "spread", hide_index=True)


def _trade_off(concept: Concept) -> go.Figure:
    return trade_off(Findings(concept))


def _replies(row: pd.Series) -> str:
    titles = {"Steered": "Steered", "Plain": "Control: no push"}
    each = (bubble(title, row[own], f"tv-reply tv-{own.lower()}") for own, title in titles.items())
    return panel(row["Prompt"], *each)


def try_out(worker: Worker, concept: Concept) -> None:
    st.subheader("Try it", anchor=False)
    if concept.pairs is not None:
        pair = concept.pairs.iloc[0]
        usual, key = f"{pair['negative']} {pair['positive']}", f"text_{concept.id}"
        text = st.text_area("Any text", usual, 80, activations.MAX_CHARACTERS, key)
        with explaining_failures():
            _colour(worker, concept, text)
    view.button("Steer a conversation by it", "chat", talk="free", concepts=f"{concept.id}:1")


def _colour(worker: Worker, concept: Concept, text: str) -> None:
    client = models.client(worker)
    spans = (
        f'<span title="{score:.0%}" style="--score: {score:.2f}">{escape(token)}</span>'
        for token, score in activations.by_token(client, concept, text).itertuples(index=False)
    )
    whole = bar("The whole text", activations.score(client, concept, text), style.MAIN)
    st.html(f'<p class="tv-script tv-scored">{"".join(spans)}</p>{whole}')
    st.caption("The stronger a token's colour, the more the probe reads the concept in it.")


def pick(model: ModelSpec) -> Concept | None:
    if not (own := {one.id: one for one in library.ranked(Concept, model.name)}):
        st.info("This model has no concepts yet.")
        return None
    names = {name: one.manifest.name for name, one in own.items()}
    latest = max(own, key=lambda name: (own[name].saved_at, names[name] == _EXAMPLE))
    return own[
        view.choose(
            st.selectbox,
            "A concept, and whether it works",
            "concept",
            own,
            latest,
            names.__getitem__,
        )
    ]


def offer_files(concept: Concept) -> None:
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
    name, act = concept.manifest.name, partial(delete, concept)
    key = f"delete_{concept.id}"
    confirmation.ask("Delete", f"Delete “{name}” for good", key, act, f"Deleted “{name}”.")


def _rename(concept: Concept) -> None:
    with st.popover("Rename"), st.form(f"rename_{concept.id}", border=False), explaining_failures():
        name = st.text_input("New name", concept.manifest.name, MAX_NAME)
        if st.form_submit_button("Rename it"):
            renamed(concept, name)
            st.rerun()
