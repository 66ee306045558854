"""The sliders of a live edit, and what they do to the model."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from tomviz.artifacts.kinds.study import Pairs, Study
from tomviz.data.stories import Story
from tomviz.perspective import live
from tomviz.perspective.analysis import findings
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.curves import Curves
from tomviz.perspective.live import Curve
from tomviz.perspective.rewrite import Rewrite
from tomviz.runtime.supervisor import Worker
from tomviz.ui import files, models, stops, view
from tomviz.ui.cards import bets, titled
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.text import literal

_FETCH_SECONDS = 2
_COMING = "<p>The model has yet to run this layer.</p>"


def pick_layer(study: Study, kind: str) -> int:
    layers = _layers_of(study)
    if len(layers) == 1:
        st.caption(f"This study has layer {layers[0]} only.")
        return layers[0]
    return view.choose(
        st.select_slider,
        "Layer: where the edit is made",
        "layer",
        layers,
        min(layers, key=lambda layer: abs(layer - headline(study, kind).layer)),
        help="The model works through its layers in turn, from 0 to the last.",
    )


def pick_alpha(study: Study, kind: str) -> float:
    return view.choose(
        st.select_slider,
        "α: a **smaller** α pushes **harder** →",
        "alpha",
        live.slider_alphas(study, kind)[::-1],
        view.nearest("alpha", live.slider_alphas(study, kind), headline(study, kind).alpha),
        help="α is the price of moving the activation. The lower the price, the further it moves.",
    )


def live_curve(
    study: Study, worker: Worker, story: Story, rewrite: Rewrite, kind: str, layer: int
) -> Curve:
    """Run the model at every α at once, so that moving the α slider costs no further pass."""
    key = (worker, study.id, story, rewrite, kind)
    if st.session_state.get("curves_key") != key:
        if "curves" in st.session_state:
            st.session_state["curves"].stop()
        st.session_state.update(curves_key=key, curves=Curves(study, story, kind))
    curves: Curves = st.session_state["curves"]
    if not (curve := curves.ready(layer)):
        pairs = training_pairs(study, worker, layer)
        with st.spinner("Running the model"):
            curve = curves.compute(models.client(worker), layer, pairs)
    if not is_public():  # with many visitors, the model has no time to spare
        curves.look_ahead(worker, layer)
    return curve


def show_outcomes(study: Study) -> None:
    """At every α of each layer that is ready. The page fetches the others as they come."""
    curves: Curves = st.session_state["curves"]
    layers, was_busy = _layers_of(study), curves.is_busy
    stops.follow("layer", len(layers))
    stops.follow("alpha", len(curves.alphas))

    @st.fragment(run_every=_FETCH_SECONDS if was_busy else None)
    def every_layer() -> None:
        if was_busy and not curves.is_busy:
            st.rerun()  # which ends the fetching
        with st.container(key="outcome", gap=None):
            for at, layer in enumerate(layers):
                curve = curves.ready(layer)
                st.html(stops.by_stop("layer", [(at, _outcomes(curve) if curve else _COMING)]))

    every_layer()


@lru_cache(maxsize=128)
def _outcomes(curve: Curve) -> str:
    def at(alpha: float) -> str:
        rows = curve.at(alpha)
        cards = (
            (one.label, bets(curve.labels, rows[one.edit]["share"])) for one in curve.effects[:3]
        )
        return stops.outcome(findings.on_edit(curve, alpha), titled(cards))

    return stops.by_stop(
        "alpha", enumerate(map(at, sorted(set(curve.rows["alpha"]), reverse=True)))
    )


def _layers_of(study: Study) -> tuple[int, ...]:
    return live.mapped_layers(study) if is_public() else study.manifest.layers


def top_tokens(curve: Curve, alpha: float) -> None:
    at, shown = curve.at(alpha), curve.effects[:3]  # the edit, its control and random noise
    tops = {"Before": curve.unedited["top"], **{e.label: at[e.edit]["top"] for e in shown}}
    cells = {
        name: [f"{text.strip() or repr(text)} ({p:.1%})" for text, p in top]
        for name, top in tops.items()
    }
    files.live_table(pd.DataFrame(cells), "next-words")
    if curve.prompt.tails:
        st.caption("Each answer is scored whole, by the mean log-probability of its tokens.")
        return
    noticed, missed = (text.strip() for text in curve.prompt.answer_texts)
    st.caption(literal(f"The answer is read from the tokens “{missed}” and “{noticed}”."))


def training_pairs(study: Study, worker: Worker, layer: int) -> Pairs:
    if layer not in live.ready_layers(study, worker.wait().model):
        require_host("capture the activations that this needs, by running the study on this model")
    slot = st.empty()
    note = (
        f"This study doesn't carry layer {layer}'s activations for this model, so they are being "
        "captured, once for all layers. You can move on meanwhile: finished stories are kept."
    )
    pairs = live.training_pairs(
        study, worker, layer, lambda p: slot.progress(p.fraction, f"{note} {p}")
    )
    slot.empty()
    return pairs
