import streamlit as st

from tomviz.ui import header, view
from tomviz.ui.story import flip, lines, picker, rewrite, switch, trace
from tomviz.ui.text import explaining_failures

PARTS = {
    "rewrite": "Rewrite",
    "beliefs": "Who believes what",
    "flip": "Flip it with α",
    "switch": "Switch the belief",
    "where": "Where it is kept",
}

header.draw("What does the model think they believe?", with_taught=True)
left, right = st.columns([1, 2], gap="medium")
with left:
    text, story = picker.pick()
with right, explaining_failures():
    part = view.tab("What to show", "show", PARTS)
    if text and (part == "beliefs" or not story):
        lines.show(text, story)
    elif story:
        {"rewrite": rewrite, "flip": flip, "switch": switch, "where": trace}[part].show(story)
