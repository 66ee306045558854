import streamlit as st

from tomviz.negotiation.dialogues.transcripts import on_misfit
from tomviz.negotiation.probes.reader import reading_table
from tomviz.negotiation.scenarios.builtin import PUBLISHED
from tomviz.ui import files, header, selection, view
from tomviz.ui.negotiation import dialogues, question, replay, scores
from tomviz.ui.text import explaining_failures, finding, literal

header.draw("What does it read in these two people?")
model = selection.stock_model()
view.button("These are other people's talks. To haggle with it yourself, go to Chat", "chat")
first, second, third = st.columns([2, 4, 4], vertical_alignment="bottom")
with first:
    source = dialogues.pick_source()
if is_own := source == dialogues.OWN:
    dialogues.ask_for_some()
dialogue = None
with second, explaining_failures():
    dialogue = dialogues.pick_dialogue(source, model.name)

if dialogue:
    with third:
        turns = dialogues.pick_turn(dialogue, source)
    top, below = st.container(), st.container()
    with below:
        seen_by = dialogues.pick_view(dialogue)
    reading = None
    with top:
        if is_own and not dialogues.is_scenario_chosen() and (misfit := on_misfit(dialogue)):
            st.warning(literal(f"{misfit} To read it even so, choose a scenario above."))
        else:
            with explaining_failures():
                reading = replay.read(model, dialogue)
        shown = replay.Replay(dialogue, turns, seen_by, reading)
        if reading:
            with st.container(key="outcome"):
                finding(replay.finding(shown), "Beside each reading is its label, as the check.")
        left, right = st.columns([4, 5], gap="medium")
        with left:
            replay.show_turns(shown)
        with right:
            for side in shown.sides if reading else ():
                replay.show_mental_state(shown, side)
    st.caption(
        "Items run from most wanted to least, with ? in a place that isn't revealed yet. What "
        "someone has said so far and their whole order are read separately, so the two can "
        "disagree. What one speaker believes is taken to be what the other has revealed."
    )
    if reading:
        with st.expander("Every turn's reading"):
            files.table(reading_table(dialogue, reading), "readings", hide_index=True)
    if is_own:
        with explaining_failures():
            dialogues.read_them_all(model)
    st.subheader("Ask about them in your own words", anchor=False)
    with explaining_failures():
        question.show(model, shown)

st.subheader("How often is it right?", anchor=False)
if dialogue and dialogue.scenario not in PUBLISHED:
    st.caption(f"These scores are on the published datasets, and not on {dialogue.scenario}.")
task = scores.pick_task(source)
if view.tab("Method", "scores_of", {"probes": "Probes", "latentqa": "LatentQA"}) == "probes":
    scores.show_probes(model, task)
else:
    scores.show_decoder(model, task)
