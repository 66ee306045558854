"""Colouring any text by a concept, and going on to steer by it."""

from html import escape

import streamlit as st

from tomviz.concepts import activations
from tomviz.concepts.result import Concept
from tomviz.core import style
from tomviz.engine.supervisor import Worker
from tomviz.ui import models, view
from tomviz.ui.belief.cards import bar
from tomviz.ui.concepts import dials
from tomviz.ui.text import explaining_failures


def show(worker: Worker, concept: Concept) -> None:
    st.subheader("Try it", anchor=False)
    if concept.pairs is not None:
        pair = concept.pairs.iloc[0]
        usual, key = f"{pair['negative']} {pair['positive']}", f"text_{concept.id}"
        text = st.text_area("Any text", usual, 80, activations.MAX_CHARACTERS, key)
        with explaining_failures():
            _colour(worker, concept, text)
    if st.button("Steer a conversation by it", icon=":material/forum:"):
        dials.remember({concept.id: 1.0})
        view.remember(talk="free")
        st.switch_page("pages/chat.py")


def _colour(worker: Worker, concept: Concept, text: str) -> None:
    client = models.client(worker)
    spans = (
        f'<span title="{score:.0%}" style="--score: {score:.2f}">{escape(token)}</span>'
        for token, score in activations.by_token(client, concept, text).itertuples(index=False)
    )
    whole = bar("The whole text", activations.score(client, concept, text), style.MAIN)
    st.html(f'<p class="tv-script tv-scored">{"".join(spans)}</p>{whole}')
    st.caption("The stronger a token's colour, the more the probe reads the concept in it.")
