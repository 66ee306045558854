import streamlit as st

from tomviz.concepts.result import Concept
from tomviz.ui import concept_dials, free_talk, library, models, sidebar
from tomviz.ui.negotiation import adapters, controls, conversation, game, scenarios, scores
from tomviz.ui.negotiation.table import offer_link, own_table

model, table = sidebar.stock_model(), own_table()
if scenarios.is_free():
    st.title("Talk to a model that you are steering", anchor=False)
    scenarios.pick(table)
    free_talk.show(models.live(model, "chat with it"))
    st.stop()

st.title("Can you out-haggle an agent that reads you?", anchor=False)
is_steered = controls.has_dials(table.chat.scenario)
st.markdown(
    ":material/visibility: **This agent reads you and is being steered.** It infers what you want "
    "from its activations, and is steered through them as it speaks."
    if is_steered
    else ":material/visibility: **This agent reads you.** It works out what you want as you talk."
)
scenarios.pick(table)
scenarios.offer_training(model, table.chat.scenario)
if worker := models.live(model, "chat with it"):
    models.warm_up(worker)

chat = table.chat
left, right = st.columns([3, 2], gap="large")
with left:
    game.show_stakes(chat)
    conversation.show(table, model, live=worker is not None)
    if chat.ending:
        game.show_ending(table, chat.ending)
    else:
        game.show_form(table)
    offer_link(table)
with right:
    with st.container(border=True, key="table_panel"):
        game.show_table(table)
    with st.container(border=True, key="belief_panel"):
        st.markdown("**What it believes about you**")
        game.show_belief(chat)
    if is_steered:
        with st.container(border=True):
            st.markdown("**Steer it**")
            controls.show(chat)
            adapters.pick_method(model, chat)
    if library.ranked(Concept, model.name):
        with st.container(border=True):
            concept_dials.show()
            if worker and chat.talks:
                last = chat.talks[-1]
                concept_dials.gauges(worker, {"you": last.said, "it": last.reply})

with st.expander("Save or open a game"):
    conversation.show_files(table, model)
with st.expander("Does the steering work?"):
    scores.show_judged(model)
    scores.show_dials(model)
    st.page_link("pages/tournament.py", label="Does reading pay?", icon=":material/trophy:")
    st.page_link("pages/judge.py", label="The methods, judged", icon=":material/balance:")
