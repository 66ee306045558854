import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.study import findings
from tomviz.ui import models, sidebar, view
from tomviz.ui.belief import layers, stories, switch, tune
from tomviz.ui.belief.cards import show_cards
from tomviz.ui.text import finding, literal

st.title("Can you flip the model's answer?", anchor=False)
now = sidebar.selection()
edits = {"projection": "The paper's projection", "switch": "The “knows it” switch"}
if view.tab("Edit", "edit", edits, "switch" if now.model.adapter else "projection") == "switch":
    switch.show(now)
    st.stop()

study = sidebar.require_study()
available = sidebar.require_stories(now)

left, right = st.columns([5, 1])
with right:
    kind = layers.pick_projection(study)
with left:
    story = stories.pick_story(available, study, kind)
rewrite = stories.rewrite_of(story, study)
show_cards(story, rewrite, [Version.FALSE_BELIEF, Version.PPT_TRUE_BELIEF])
st.caption("The model reads the first story. The edit pushes it toward how it reads the second.")
stories.note_correction(story, rewrite, study)

left, right = st.columns([2, 3], gap="large")
with left:
    layer = tune.pick_layer(study, kind)
with right:
    alpha, alphas = tune.pick_alpha(study, kind)

worker = models.live(now.model, "edit it live")
if worker is None:
    st.stop()
curves = tune.live_curves(study, worker, story, rewrite, kind, alphas)
curve = tune.curve_at(curves, worker, layer)

tune.show_outcomes(curves)
tune.show_charts(curve, alphas, alpha)
finding(findings.on_typicality(study, kind, layer, alpha), findings.on_pasting(study, layer))

st.subheader(literal(f"What follows “{curve.prompt.stem} …”?"), anchor=False)
tune.top_tokens(curve, alpha)
