import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.study import findings
from tomviz.ui import sidebar
from tomviz.ui.belief import stories
from tomviz.ui.belief.cards import show_cards
from tomviz.ui.text import finding, literal

st.title("What does the character believe?", anchor=False)
now = sidebar.selection()
available = sidebar.require_stories(now)
story = stories.search_and_pick(available, now.study)
rewrite = stories.rewrite_of(story, now.study)
with st.container():  # so that a form below keeps its place, and its text, as the model arrives
    if answers := stories.answers_to(story, rewrite, now):
        finding(findings.on_story(story, answers))
show_cards(story, rewrite, list(Version), answers)
if story.has_both_endings:
    st.caption(
        "The last two cards are the PPT (post-perspective-taking) rewrite. Changed words are "
        "marked, and what the character missed is struck out: the model never sees it there. "
        "Percentages are the model's probability of each answer, or of the word that picks it."
    )
stories.correction_form(story, rewrite)
with st.container(horizontal=True):
    st.page_link("pages/layers.py", label="See where answers flip", icon=":material/layers:")
    if story.has_both_endings:
        stories.open_in("tune", story, "Try to flip this one", ":material/tune:")
    stories.open_in("trace", story, "Trace this one", ":material/my_location:")

st.subheader("How often is the model right?", anchor=False)
if now.study:
    finding(findings.on_answers(now.study))
    st.caption(literal(findings.on_readout(now.study)))
else:
    sidebar.link_to_run("Run a study to find out")
stories.accuracy_table(now)
