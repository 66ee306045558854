import streamlit as st

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.lookup import find_trained
from tomviz.ui import library, models, sidebar
from tomviz.ui.negotiation import adapters, belief, controls, conversation, deal, scores
from tomviz.ui.negotiation.table import own_table, pick_scenario

st.title("Can you out-haggle an agent that reads you?", anchor=False)
st.markdown(
    ":material/visibility: **This agent reads you and is being steered.** It infers what you want "
    "from its activations, and is steered through them as it speaks."
)
model, table = sidebar.stock_model(), own_table()
pick_scenario(table)
for kind in (Agent, Probes):
    find_trained(kind, model.name, library.results(), scenario=table.chat.scenario)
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
        controls.show(table.chat.scenario)
        adapters.pick_method(model, table.chat)

with st.expander("Save or open a game"):
    conversation.show_files(table, model)
with st.expander("Does the steering work?"):
    scores.show_judged(model)
    scores.show_dials(model)
    st.page_link("pages/judge.py", label="The methods, judged", icon=":material/balance:")
