import streamlit as st

from tomviz.evaluation.tables import findings
from tomviz.ui import benchmarks
from tomviz.ui.text import finding

st.title("Is the theory of mind consistent?", anchor=False)
st.markdown(
    "A model that really tracks a mind gives answers about it that agree. So these benchmarks ask "
    "about the same thing in several ways. **ALL** counts an item only if every answer is right."
)
table = benchmarks.pick_table()
for sentence in findings.on_table(table):
    finding(sentence)
benchmarks.show_scores(table)
with st.container(key="chosen"):
    benchmarks.show_items(table)
benchmarks.show_notes(table)
benchmarks.show_ladders(table)
