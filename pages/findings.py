import streamlit as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import Measure, headline
from tomviz.belief.study.figures import headline_bars
from tomviz.belief.study.result import NET
from tomviz.ui import sidebar, view
from tomviz.ui.belief import layers, strongest
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

st.title("Does a model step into a character's shoes?", anchor=False)
st.markdown(
    "In each story something changes while a character isn't looking, and the model is asked what "
    "they believe. If it answers by taking their view, then editing that view inside the model, "
    "so that they *did* see the change, should flip its answer."
)
if best := strongest.found():
    strongest.show(best)
    st.divider()

study = sidebar.require_study(or_shipped=True)
kind = study.projections[0]
head = headline(study, kind)
st.subheader(literal(findings.title(study)), anchor=False)

left, right = st.columns([6, 5], gap="large")
with left:
    finding(findings.on_flips(head), findings.on_pasting(study, head.layer))
    if layers.clickable_map(study, [study], kind):
        sidebar.show(study)
        view.remember(projection=kind, effect=NET.name, measure=Measure.FLIPS)
        st.switch_page("pages/layers.py")
    st.caption("Net flips by layer and strength. Click a cell to see its stories.")
    st.caption(literal(findings.on_choice(study, kind)))
with right:
    finding(findings.on_references(head), findings.on_other_story(study, kind))
    plot(kept(headline_bars, head), "headline")
    st.caption(findings.EDITS_EXPLAINED)
    st.caption(literal(f"{findings.on_answers(study)} {findings.on_target(study, kind)}"))

with st.container(horizontal=True):
    st.page_link("pages/stories.py", label="Read a story", icon=":material/menu_book:")
    st.page_link("pages/layers.py", label="See where it flips", icon=":material/layers:")
    st.page_link("pages/tune.py", label="Flip it yourself", icon=":material/tune:")
    st.page_link("pages/own.py", label="Write your own", icon=":material/edit:")
