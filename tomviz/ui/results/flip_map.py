"""A study's heatmap and the stories in each of its cells."""

from functools import partial

import streamlit as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import Measure, cell_stories, headline
from tomviz.belief.study.heatmap import MATCHED, heatmap, reach_of
from tomviz.belief.study.material import questions_of
from tomviz.belief.study.projection import nearest_alpha
from tomviz.belief.study.result import NET, TRUE_BELIEF, Effect, Study
from tomviz.ui import files, library, selection, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

_MEASURE_NAMES = {
    Measure.FLIPS: "Flips",
    Measure.SHIFT: "Probability shift",
    Measure.OFF_CHOICE: "Off-choice answers",
}


def pick_projection(*studies: Study) -> str:
    """Among those that all of the studies have."""
    kinds = [k for k in studies[0].projections if all(k in own.projections for own in studies)]
    hint = (
        "The learned map from watching a character to being them. Ridge is the paper's. "
        "Anchored starts from “nothing changes”, which suits a few hundred stories better."
    )
    return view.choose(
        st.selectbox, "Projection", "projection", kinds, kinds[0], str.capitalize, help=hint
    )


def pick_effect(*studies: Study) -> Effect:
    """Among those that all of the studies have."""
    effects = studies[0].effects
    names = [name for name in effects if all(s.effects.get(name) == effects[name] for s in studies)]
    pick = partial(view.choose, st.selectbox, help=findings.EDITS_EXPLAINED)
    return effects[pick("Edit", "effect", names, NET.name, lambda name: effects[name].label)]


def pick_measure() -> Measure:
    return view.choose(
        st.selectbox,
        "Measure",
        "measure",
        Measure,
        Measure.FLIPS,
        _MEASURE_NAMES.__getitem__,
        help="A flip is the true-belief answer overtaking the other. The shift is the change in "
        "its share of the two. An answer is off-choice when the likeliest word is neither.",
    )


def pick_studies(study: Study) -> list[Study]:
    """`study`, and another to set beside it if the user asks for one."""
    kinds = set(study.projections)
    others = {
        s.id: s for s in library.every(Study) if s is not study and kinds & set(s.projections)
    }

    def describe(key: str) -> str:
        if not (other := others.get(key)):
            return "Nothing"
        return findings.title(other) + f" ({selection.dated(other)})" * bool(other.saved_at)

    key = view.choose(st.selectbox, "Compare with", "compare", ["none", *others], "none", describe)
    return [study, others[key]] if key in others else [study]


def chosen_cell(study: Study, kind: str) -> tuple[int, float]:
    head = headline(study, kind)
    return (
        view.chosen("layer", study.manifest.layers, head.layer),
        nearest_alpha(study.manifest.alphas[kind], view.positive("alpha") or head.alpha),
    )


def focus(studies: list[Study]) -> Study:
    """The study whose map was clicked last."""
    return next((s for s in studies if s.id == view.text("focus")), studies[0])


def clickable_map(
    study: Study,
    among: list[Study],
    kind: str,
    effect: Effect = NET,
    measure: Measure = Measure.FLIPS,
) -> None:
    """Draw the map on the colour scale that it shares with `among`."""
    reach = reach_of(among, kind, effect, measure)
    cell = chosen_cell(study, kind) if study is focus(among) else None
    key = f"map_{among.index(study)}"
    plot(
        kept(heatmap, study, kind, effect, measure, reach, cell),
        key,
        on_select=partial(_on_click, key, study),
        selection_mode="points",
    )


def cell_details(study: Study, kind: str, effect: Effect) -> None:
    """The chosen cell's stories, any of which opens on the Story page."""
    layer, alpha = chosen_cell(study, kind)
    effect = NET if effect == TRUE_BELIEF else effect  # never shown without its control
    rows = cell_stories(study, kind, layer, alpha if effect.swept else None, effect)
    where = f"layer {layer}, α = {alpha:g}" if effect.swept else f"layer {layer}"
    st.subheader(f"Stories at {where}", anchor=False)
    _pick_cell(study, kind, layer, alpha)
    if effect.swept and view.is_unmet("alpha", study.manifest.alphas[kind]):
        st.caption("That α is the nearest to the link's that this study measured.")
    finding(findings.on_cell(study, effect, rows), findings.on_pasting(study, layer))
    questions = questions_of(study)
    if not questions:
        st.caption("The questions aren't shown, because these stories' text isn't here.")
    share = partial(st.column_config.ProgressColumn, format="percent", step=0.01, width=95)
    key = f"cell_{study.id}_{kind}_{effect.name}_{layer}_{alpha}"
    explanation = "The true-belief answer's share of the two answers' probability."
    table = rows.assign(question=rows["story"].map(questions))
    picked = files.table(
        table,
        f"stories-at-layer-{layer}",
        column_order=[
            "story",
            *(["question"] if questions else []),
            "flipped",
            "before",
            "edited",
            *(["control"] if effect.control else []),
            "off_choice",
        ],
        column_config={
            "story": "Story",
            "question": st.column_config.TextColumn("Question", width=300),
            "flipped": "Flipped",
            "before": share("Before", help=explanation, color="gray"),
            "edited": share("Edited", help=explanation, color="blue"),
            "control": share("Control", help=explanation, color="gray"),
            "off_choice": "Off-choice",
        },
        hide_index=True,
        height=250,
        on_select=partial(_select_whole_row, key),
        selection_mode=["single-row-required", "single-cell"],
        key=key,
    )
    row = table.iloc[(picked["selection"]["rows"] or [0])[0]]
    there = {"story": row["story"], "layer": layer, "alpha": float(row["alpha"]), "show": "flip"}
    label = literal(f"Open {row['story']} at this layer and α")
    view.button(label, "story", **selection.choices_for(study), **there, own_source="pick")


def _pick_cell(study: Study, kind: str, layer: int, alpha: float) -> None:
    """The same choice as a click, for a keyboard."""
    with st.container(horizontal=True):
        view.choose(st.selectbox, "Layer", "layer", study.manifest.layers, layer, width=120)
        view.choose(st.selectbox, "α", "alpha", study.manifest.alphas[kind], alpha, width=120)


def pick_spread() -> bool:
    return (
        view.tab("Layers", "spread", {"no": "The chosen layer", "yes": "Across the model"}) == "yes"
    )


def curve_layers(study: Study, kind: str, spread: bool) -> tuple[int, ...]:
    """The chosen layer, or a spread of layers with the last one always among them."""
    layers = study.manifest.layers
    if spread:
        return layers[:: -max(len(layers) // 16, 1)][::-1]
    return chosen_cell(study, kind)[:1]


def _on_click(key: str, study: Study) -> None:
    points = [p for p in st.session_state[key]["selection"]["points"] if "customdata" in p]
    if points:
        layer, alpha = points[0]["customdata"]
        view.remember(layer=layer, **({} if alpha == MATCHED else {"alpha": alpha}))
        view.remember(focus=study.id)


def _select_whole_row(key: str) -> None:
    """Otherwise only the circle at its start would select it."""
    for row, _ in st.session_state[key]["selection"]["cells"]:
        st.session_state[key] = {"selection": {"rows": [row], "cells": []}}
