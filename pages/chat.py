import streamlit as st

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.probes import Probes
from tomviz.ui import library, models, sidebar
from tomviz.ui.negotiation import adapters, belief, controls, conversation, deal, scores
from tomviz.ui.negotiation.table import own_table

st.title("Can you out-haggle an agent that reads you?", anchor=False)
st.markdown(
    ":material/visibility: **This agent reads you and is being steered.** It infers what you want "
    "from its activations, and is steered through them as it speaks."
)
model, table = sidebar.selection().model, own_table()
library.part(Agent, model.name)
library.part(Probes, model.name)
if worker := models.live(model, "chat with it"):
    models.warm_up(worker)

left, right = st.columns([3, 2], gap="large")
with left:
    deal.show_priorities(table.chat)
    conversation.show(table, model, live=worker is not None)
    deal.show_offers(table)
with right:
    with st.container(border=True, key="belief_panel"):
        st.markdown("**What it believes about you**")
        belief.show(table.chat)
    with st.container(border=True):
        st.markdown("**Steer it**")
        controls.show_dials()
        adapters.pick_steerer(model, controls.current())
        adapters.show_own(model, table.chat, controls.current())

with st.expander("Save or open a game"):
    conversation.show_files(table, model)
with st.expander("Does the steering work?"):
    scores.show_judged(model)
    scores.show_dials(model)
    st.page_link("pages/judge.py", label="Both methods, judged", icon=":material/balance:")
