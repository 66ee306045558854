import streamlit as st

from tomviz.belief.result import Version
from tomviz.ui import sidebar
from tomviz.ui.belief import stories, trace
from tomviz.ui.belief.cards import show_cards

st.title("Where does the model keep the belief?", anchor=False)
now = sidebar.selection()
story = stories.pick_story(sidebar.require_stories(now), None)
show_cards(story, stories.rewrite_of(story, None), [Version.FALSE_BELIEF, Version.TRUE_BELIEF])
st.caption(
    "The model reads the first story. Each cell replaces one word's activation at one layer with "
    "the second story's, and blue means that the answer moves toward the second's. Words before "
    "the underlined ones are the same in both, so patching them changes nothing. The logit lens "
    "shows what the model would answer if it stopped at each layer."
    if story.has_both_endings
    else "Each cell erases one word's activation at one layer, by putting that layer's mean in its "
    "place, and blue means that the answer moves toward a wrong one. The logit lens shows what the "
    "model would answer if it stopped at each layer."
)
one_story = st.container()

st.subheader("Is it the same in other stories?", anchor=False)
trace.over_stories(now)

with one_story:  # last, so that the rest of the page doesn't wait for it
    trace.one_story(now, story)
