import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.study import findings
from tomviz.belief.study.figures import flip_maps
from tomviz.ui import files, models, sidebar, view
from tomviz.ui.belief import own_story, stories
from tomviz.ui.belief.cards import show_cards
from tomviz.ui.plots import plot
from tomviz.ui.text import explaining_failures, finding, literal

st.title("What about a story of your own?", anchor=False)
now = sidebar.selection()
tab = view.tab("Source", "own_source", {"write": "Write one", "upload": "Upload a file"})
story = own_story.write_one(now.study) if tab == "write" else own_story.upload_some(now.model)
if story is None:
    st.stop()

rewrite, found = stories.rewrite_of(story, None), None
study = now.study if story.has_both_endings else None
with st.container():  # so that a form below keeps its place, and its text, as the model arrives
    with explaining_failures():
        if study and (worker := models.live(now.model, "see its answers")):
            found = own_story.live_map(study, worker, story, rewrite)
    answers = found.answers if found else None if study else stories.answers_to(story, rewrite, now)
    if answers:
        finding(findings.on_story(story, answers))
show_cards(story, rewrite, list(Version), answers)
stories.correction_form(story, rewrite)

if story.has_both_endings:
    study = sidebar.require_study()
if study and found:
    st.subheader("Where does it flip?", anchor=False)
    with st.container(key="outcome"):
        finding(findings.on_flip_map(found))
    plot(flip_maps(found), "flip_map")
    st.caption(literal(findings.on_map_source(found, study)))
    with st.expander("Every edit"):
        files.table(found.rows, "flip-map", hide_index=True)
