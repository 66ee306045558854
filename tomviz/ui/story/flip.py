"""The sliders of a live edit, and what they do to the model."""

from functools import partial

import pandas as pd
import streamlit as st

from tomviz.belief.readouts import answer_labels
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story, require_both_endings
from tomviz.belief.study import findings, live
from tomviz.belief.study.drawings import alpha_curve, answer_bars
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.live import Curve, Curves
from tomviz.belief.study.projection import nearest_alpha
from tomviz.belief.study.result import Pairs, Study
from tomviz.engine.client import Client
from tomviz.engine.supervisor import Worker
from tomviz.ui import files, library, models, selection, stops, view
from tomviz.ui.cards import bets, titled
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.results.flip_map import pick_projection
from tomviz.ui.story.flip_map import TITLES, story_maps
from tomviz.ui.story.rewrite import note_correction, rewrite_of
from tomviz.ui.text import finding, literal

_FETCH_SECONDS = 2
_COMING = "<p>The model has yet to run this layer.</p>"
_CHARTS = {"bars": answer_bars, "curves": alpha_curve}


def show(story: Story) -> None:
    require_both_endings(story)
    now = selection.current()
    if not (study := now.study or next(iter(library.ranked(Study, now.model.name)), None)):
        return selection.say_no_study()
    finding(
        "The paper's edit pushes the model's activation toward the view of someone who saw the "
        "change. No word is changed."
    )
    sliders, outcome, more = st.container(), st.container(), st.expander("More, for experts")
    with more, (settings := st.container(horizontal=True)):
        kind = pick_projection(study)
    layers, alphas = _layers_of(study, kind), _alphas_of(study, kind)
    with settings:
        _pick_exactly(study, alphas)
    with sliders:
        layer, alpha = _pick(study, kind, layers, alphas)
        rewrite = rewrite_of(story, study)
        note_correction(story, rewrite, study)
        if not (worker := models.live(now.model, "edit it live")):
            return None
    with outcome:
        curves = _live_curves(study, worker, story, rewrite, kind, alphas)
        curve = _curve_at(curves, worker, layer)
        _show_outcomes(curves, layers)
        finding(
            findings.on_typicality(study, kind, layer, alpha), findings.on_pasting(study, layer)
        )
    with more:
        finding(f"The projection is from {findings.title(study)}, and never saw this story.")
        _show_charts(curve, alphas, alpha)
        _top_tokens(curve, alpha)
    return None


def _layers_of(study: Study, kind: str) -> tuple[int, ...]:
    """Those that need no capturing, and any other that the host asks for."""
    asked = view.chosen("layer", study.manifest.layers, headline(study, kind).layer)
    extra = st.session_state.setdefault(f"layers_{study.id}", set())
    extra |= set() if is_public() else {asked}
    return tuple(sorted({*live.mapped_layers(study), *extra}))


def _alphas_of(study: Study, kind: str) -> list[float]:
    """The slider's stops. An α that is typed or linked between two joins them."""
    alphas = live.slider_alphas(study, kind)
    if (asked := view.positive("alpha")) and asked not in alphas:
        st.session_state["exact_alpha"] = float(f"{asked:g}")
    exact = st.session_state.get("exact_alpha", alphas[0])
    return sorted({*alphas, exact}) if alphas[0] < exact < alphas[-1] else alphas


def _pick(
    study: Study, kind: str, layers: tuple[int, ...], alphas: list[float]
) -> tuple[int, float]:
    """It opens on the gentlest push, so that the flip is the user's own."""
    left, right = st.columns([3, 2], gap="large")
    with left:
        alpha = view.choose(
            st.select_slider,
            "α: a **smaller** α pushes **harder** →",
            "alpha",
            alphas[::-1],
            nearest_alpha(alphas, view.positive("alpha") or alphas[-1]),
            help="α is the price of moving the activation. The lower it is, the further it moves.",
        )
    with right:
        if len(layers) == 1:
            st.caption(f"This study has layer {layers[0]} only.")
            return layers[0], alpha
        usual = min(layers, key=lambda layer: abs(layer - headline(study, kind).layer))
        hint = "The model works through its layers in turn, from 0 to the last."
        label = "Layer: where the edit is made"
        return view.choose(st.select_slider, label, "layer", layers, usual, help=hint), alpha


def _pick_exactly(study: Study, alphas: list[float]) -> None:
    def take(name: str) -> None:
        if (typed := st.session_state[f"typed_{name}"]) is not None:
            view.remember(**{name: typed})
        st.session_state[f"typed_{name}"] = None

    ends = alphas[0], alphas[-1], None
    st.number_input(
        "Exact α", *ends, format="%g", key="typed_alpha", on_change=partial(take, "alpha")
    )
    if not is_public():
        layers, take_layer = study.manifest.layers, partial(take, "layer")
        st.selectbox("Any other layer", layers, None, key="typed_layer", on_change=take_layer)


def _live_curves(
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


def _curve_at(curves: Curves, worker: Worker, layer: int) -> Curve:
    """Run the model at every α at once. A new story's own answer is shown meanwhile."""
    slot, client = st.empty(), models.client(worker)
    if not (curve := curves.ready(layer)):
        pairs = _training_pairs(curves.study, worker, layer)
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


def _show_outcomes(curves: Curves, layers: tuple[int, ...]) -> None:
    """At every α of each layer that is ready. The page fetches the others as they come."""
    was_busy = curves.is_busy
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


def _show_charts(curve: Curve, alphas: list[float], alpha: float) -> None:
    """At every α of one layer. With every layer's in the page, each move would take too long."""
    drawings = {name: draw(curve, alphas[::-1]) for name, draw in _CHARTS.items()}
    st.caption("These bars are shares of every possible word, and not only of the two answers.")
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
            (TITLES.get(one.name, one.label), bets(curve.labels, rows[one.edit]["share"]))
            for one in curve.effects[:3]
        )
        return stops.outcome(findings.on_edit(curve, alpha), titled(cards))

    return stops.by_stop("alpha", enumerate(map(at, alphas)))


def _top_tokens(curve: Curve, alpha: float) -> None:
    st.markdown(f"**{literal(f'What follows “{curve.prompt.stem} …”?')}**")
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


def _training_pairs(study: Study, worker: Worker, layer: int) -> Pairs:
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
