import streamlit as st

from tomviz.belief.study import comparison
from tomviz.belief.study.figures import depth_lines
from tomviz.ui import files
from tomviz.ui.belief import accuracy, compare, layers
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding

st.title("How do the models compare?", anchor=False)
accuracy.by_kind()

st.subheader("Which of them does the paper's edit flip?", anchor=False)
left, right = st.columns([5, 1])
with left:
    studies = compare.pick_studies()
with right:
    kind = layers.pick_projection(*studies)
studies = compare.pick_among(studies)

files.small_table(kept(comparison.overview, studies, kind).reset_index(), "studies")
for caution in comparison.on_controls(studies):
    finding(caution)
plot(kept(depth_lines, studies, kind), "depth")
st.caption(
    "Solid lines are the paper's edit less its control, at each layer's held-out α, with 95% "
    "intervals. Dotted lines aim at another story's view, which can't hold this story's answer."
)

if len(studies) > 1:
    st.subheader("Do they differ on the same stories?", anchor=False)
    for sentence in kept(comparison.on_pairs, studies, kind):
        finding(sentence)

compare.switches()
