"""The sliders of a live edit, and what they do to the model."""

from functools import partial

import pandas as pd
import streamlit as st

from tomviz.belief.readouts import answer_labels
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story
from tomviz.belief.study import findings, live
from tomviz.belief.study.drawings import alpha_curve, answer_bars
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.live import Curve, Curves
from tomviz.belief.study.projection import nearest_alpha
from tomviz.belief.study.result import Pairs, Study
from tomviz.engine.client import Client
from tomviz.engine.supervisor import Worker
from tomviz.ui import files, models, stops, view
from tomviz.ui.belief.cards import bets, titled
from tomviz.ui.belief.story_map import story_maps
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.text import literal

_FETCH_SECONDS = 2
_COMING = "<p>The model has yet to run this layer.</p>"
_CHARTS = {"bars": answer_bars, "curves": alpha_curve}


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


def pick_alpha(study: Study, kind: str) -> tuple[float, list[float]]:
    """The choice, and the slider's stops. An α that is typed or linked between two joins them."""
    alphas = live.slider_alphas(study, kind)
    asked, least, most = view.positive("alpha"), alphas[0], alphas[-1]
    if asked and asked not in alphas:
        st.session_state["exact_alpha"] = float(f"{asked:g}")
    if least < (exact := st.session_state.get("exact_alpha", least)) < most:
        alphas = sorted({*alphas, exact})
    left, right = st.columns([3, 1])
    with left:
        alpha = view.choose(
            st.select_slider,
            "α: a **smaller** α pushes **harder** →",
            "alpha",
            alphas[::-1],
            nearest_alpha(alphas, asked or headline(study, kind).alpha),
            help="α is the price of moving the activation. The lower it is, the further it moves.",
        )
    right.number_input(
        "Exact α", least, most, None, format="%g", key="typed_alpha", on_change=_take_typed_alpha
    )
    return alpha, alphas


def _take_typed_alpha() -> None:
    if typed := st.session_state["typed_alpha"]:
        view.remember(alpha=typed)
    st.session_state["typed_alpha"] = None


def live_curves(
    study: Study, worker: Worker, story: Story, rewrite: Rewrite, kind: str, alphas: list[float]
) -> Curves:
    """The session's, until it turns to another story."""
    key = (worker, study.id, story, rewrite, kind, alphas)
    if st.session_state.get("curves_key") != key:
        if "curves" in st.session_state:
            st.session_state["curves"].stop()
        st.session_state.update(curves_key=key, curves=Curves(study, story, kind, alphas))
        st.session_state["outcomes"] = {}
    return st.session_state["curves"]


def curve_at(curves: Curves, worker: Worker, layer: int) -> Curve:
    """Run the model at every α at once. A new story's own answer is shown meanwhile."""
    slot, client = st.empty(), models.client(worker)
    if not (curve := curves.ready(layer)):
        pairs = training_pairs(curves.study, worker, layer)
        with slot.container(key="first_answer"):
            if curves.is_empty:
                _show_first_answer(curves, client)
            with st.spinner("Editing the story"):
                curve = curves.compute(client, layer, pairs)
        slot.empty()
    if not is_public():  # with many visitors, the model has no time to spare
        curves.look_ahead(worker, layer)
    return curve


def _show_first_answer(curves: Curves, client: Client) -> None:
    with st.spinner("Reading the story"):
        share = live.unedited_share(curves.study, client, curves.story)
    labels = answer_labels(curves.story.false_belief)
    cards = titled([("Before any edit", bets(labels, share))])
    st.html(stops.outcome(findings.on_first_answer(labels, share), cards))


def show_outcomes(curves: Curves) -> None:
    """At every α of each layer that is ready. The page fetches the others as they come."""
    layers, was_busy = _layers_of(curves.study), curves.is_busy
    stops.follow("layer", len(layers))
    stops.follow("alpha", len(curves.alphas))

    @st.fragment(run_every=_FETCH_SECONDS if was_busy else None)
    def every_layer() -> None:
        if was_busy and not curves.is_busy:
            st.rerun()  # which ends the fetching
        ready = {layer: curves.ready(layer) for layer in layers}
        drawn, alphas = st.session_state["outcomes"], curves.alphas[::-1]
        words = st.container(key="outcome", gap=None)
        st.html(story_maps(ready, alphas))
        for at, (layer, curve) in enumerate(ready.items()):
            if curve and layer not in drawn:
                drawn[layer] = _outcomes(curve, alphas)
            words.html(stops.by_stop("layer", [(at, drawn.get(layer, _COMING))]))

    every_layer()


def show_charts(curve: Curve, alphas: list[float], alpha: float) -> None:
    """At every α of one layer. With every layer's in the page, each move would take too long."""
    drawings = {name: draw(curve, alphas[::-1]) for name, draw in _CHARTS.items()}
    with st.container(key="charts"):
        stops.draw(stops.charts("alpha", *drawings.values()))
    with st.container(horizontal=True):
        for name, drawing in drawings.items():
            file = partial(drawing.file, alphas[::-1].index(alpha))
            files.download(f"The {name} as SVG", file, f"{name}.svg", "tertiary")


def _outcomes(curve: Curve, alphas: list[float]) -> str:
    def at(alpha: float) -> str:
        rows = curve.at(alpha)
        cards = (
            (one.label, bets(curve.labels, rows[one.edit]["share"])) for one in curve.effects[:3]
        )
        return stops.outcome(findings.on_edit(curve, alpha), titled(cards))

    return stops.by_stop("alpha", enumerate(map(at, alphas)))


def _layers_of(study: Study) -> tuple[int, ...]:
    return live.mapped_layers(study) if is_public() else study.manifest.layers


def top_tokens(curve: Curve, alpha: float) -> None:
    at, shown = curve.at(alpha), curve.effects[:3]  # the edit, its control and random noise
    tops = {"Before": curve.unedited["top"], **{e.label: at[e.edit]["top"] for e in shown}}
    cells = {
        name: [f"{text.strip() or repr(text)} ({p:.1%})" for text, p in top]
        for name, top in tops.items()
    }
    files.small_table(pd.DataFrame(cells), "next-words")
    if curve.prompt.tails:
        st.caption("Each answer is scored whole, with an allowance for any difference in length.")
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
