"""A study layer by layer: its flips, its controls and its projection's error."""

from collections.abc import Iterator, Sequence

import streamlit as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.figures import error_lines, flip_curves, headline_bars
from tomviz.belief.study.result import Study
from tomviz.ui import header, selection
from tomviz.ui.plots import kept, plot
from tomviz.ui.results import compare, flip_map, share
from tomviz.ui.text import finding, literal


def show() -> None:
    left, right = st.columns([3, 1], gap="large")
    with right:
        header.pick_stories()
    with left:
        chosen = selection.require_study()
    with right:
        whole = flip_map.pick_studies(chosen)
        effect, measure = flip_map.pick_effect(*whole), flip_map.pick_measure()
        kind = flip_map.pick_projection(*whole)
        studies = list(compare.pick_among(tuple(whole)))

    def side_by_side() -> Iterator[Study]:
        return _in_columns(studies, is_titled=len(studies) > 1 or studies != whole)

    with left:
        for study in side_by_side():
            finding(findings.on_flips(headline(study, kind)), findings.on_peak(study, kind))
            st.caption("The edit aims at “they saw it”, and its control at “they missed it”.")
            flip_map.clickable_map(study, studies, kind, effect, measure)
            finding(findings.on_choice(study, kind))
    st.caption("Click a cell to list its stories. The map's best cell flatters the method.")
    flip_map.cell_details(flip_map.focus(studies), kind, effect)

    st.subheader("Does the learned projection add anything?", anchor=False)
    for study in side_by_side():
        finding(findings.on_references(headline(study, kind)), findings.on_other_story(study, kind))
        plot(kept(headline_bars, headline(study, kind)), f"references_{study.id}")
        finding(findings.EDITS_EXPLAINED, findings.on_target(study, kind))

    st.subheader("How does the effect grow with the push?", anchor=False)
    spread = flip_map.pick_spread()
    for study in side_by_side():
        shown = flip_map.curve_layers(study, kind, spread)
        finding(findings.on_curve(study, kind, flip_map.chosen_cell(study, kind)[0]))
        plot(kept(flip_curves, study, kind, shown), f"curves_{study.id}")

    st.subheader("How well is the character's view predicted?", anchor=False)
    for study in side_by_side():
        finding(findings.on_errors(study, kind))
        plot(kept(error_lines, study), f"errors_{study.id}")

    for study in side_by_side():
        finding(findings.on_answers(study))
        share.study_downloads(study)


def _in_columns(studies: Sequence[Study], is_titled: bool) -> Iterator[Study]:
    for column, study in zip(st.columns(len(studies), gap="large"), studies, strict=True):
        with column:
            if is_titled:
                st.markdown(f"**{literal(findings.title(study))}**")
            yield study
