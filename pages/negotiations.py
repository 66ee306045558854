import streamlit as st

from tomviz.probes.table import ledger
from tomviz.ui import files, library, sidebar, view
from tomviz.ui.negotiation import asking, own, picking, scores, telling
from tomviz.ui.text import explaining_failures, finding

st.title("What does each negotiator have in mind?", anchor=False)
model = sidebar.selection().model
left, right = st.columns([1, 2])
with left:
    source = picking.pick_source()
if source == picking.OWN:
    own.ask_for_some()
with right:
    dialogue = picking.pick_dialogue(source, library.trained_on(model.name))

if dialogue:
    left, right = st.columns([3, 2], gap="large", vertical_alignment="bottom")
    with left:
        turns = picking.pick_turn(dialogue, source)
    with right:
        seen_by = picking.pick_view(dialogue)
    reading = None
    with explaining_failures():
        reading = telling.read(model, dialogue)
    told = telling.Telling(dialogue, turns, seen_by, reading)
    if reading:
        with st.container(key="outcome"):
            finding(telling.finding(told))
    left, right = st.columns([4, 5], gap="medium")
    with left:
        telling.show_turns(told)
    with right:
        for side in told.sides if reading else ():
            telling.show_mind(told, side)
    st.caption(
        "Items run from most wanted to least, with ? in a place that isn't revealed yet. A reading "
        "uses only the turns up to it. What one speaker believes is taken to be what the other has "
        "revealed."
    )
    if reading:
        with st.expander("Every turn's reading"):
            files.table(ledger(dialogue, reading), "readings", hide_index=True)
    if source == picking.OWN:
        with explaining_failures():
            own.read_them_all(model)
    st.subheader("Ask the activations", anchor=False)
    with explaining_failures():
        asking.show(model, told)

st.subheader("How often is it right?", anchor=False)
task = scores.pick_task(source)
if view.tab("Method", "scores_of", {"probes": "Probes", "latentqa": "LatentQA"}) == "probes":
    scores.show_reader(model, task)
else:
    scores.show_decoder(model, task)
