import streamlit as st

from tomviz.evaluation.tables import findings
from tomviz.ui.benchmarks import items, scores
from tomviz.ui.text import finding

st.title("Is the theory of mind consistent?", anchor=False)
st.markdown(
    "A model that really tracks a mind gives answers about it that agree. So these benchmarks ask "
    "about the same thing in several ways. **ALL** counts an item only if every answer is right."
)
table = scores.pick_table()
for sentence in findings.on_table(table):
    finding(sentence)
scores.show(table)
with st.container(key="chosen"):
    items.show(table)
scores.show_notes(table)
scores.show_ladders(table)
