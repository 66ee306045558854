from collections.abc import Iterator

import streamlit as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.figures import error_lines, flip_curves, headline_bars
from tomviz.belief.study.result import Study
from tomviz.ui import share, sidebar
from tomviz.ui.belief import compare, layers
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

st.title("Where in the model can the answer be flipped?", anchor=False)
chosen = sidebar.require_study()

first, second, third, fourth = st.columns([3, 3, 2, 4])
with fourth:
    whole = layers.pick_studies(chosen)
with first:
    effect = layers.pick_effect(*whole)
with second:
    measure = layers.pick_measure()
with third:
    kind = layers.pick_projection(*whole)
studies = list(compare.pick_among(tuple(whole)))


def side_by_side() -> Iterator[Study]:
    for column, study in zip(st.columns(len(studies), gap="large"), studies, strict=True):
        with column:
            if len(studies) > 1 or studies != whole:
                st.markdown(f"**{literal(findings.title(study))}**")
            yield study


for study in side_by_side():
    finding(findings.on_flips(headline(study, kind)))
    layers.clickable_map(study, studies, kind, effect, measure)
    st.caption(literal(findings.on_choice(study, kind)))
st.caption("Click a cell to list its stories. The map's best cell flatters the method.")
layers.cell_details(layers.focus(studies), kind, effect)

st.subheader("Does the learned projection add anything?", anchor=False)
for study in side_by_side():
    finding(findings.on_references(headline(study, kind)), findings.on_other_story(study, kind))
    st.caption(literal(findings.on_target(study, kind)))
    plot(kept(headline_bars, headline(study, kind)), f"references_{study.id}")

st.subheader("How does the effect grow with the push?", anchor=False)
spread = layers.pick_spread()
for study in side_by_side():
    shown = layers.curve_layers(study, kind, spread)
    finding(findings.on_curve(study, kind, layers.chosen_cell(study, kind)[0]))
    plot(kept(flip_curves, study, kind, shown), f"curves_{study.id}")

st.subheader("How well is the character's view predicted?", anchor=False)
for study in side_by_side():
    finding(findings.on_errors(study, kind))
    plot(kept(error_lines, study), f"errors_{study.id}")

for study in side_by_side():
    share.study_downloads(study)
