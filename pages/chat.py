import streamlit as st

from tomviz.ui import header, models, selection, view
from tomviz.ui.concepts import dials, free_talk
from tomviz.ui.negotiation import adapters, controls, conversation, game, scenarios, scores, speaker
from tomviz.ui.negotiation.table import offer_link, own_table

header.draw("Can you out-haggle it, and what does it think of you?")
model, table = selection.stock_model(), own_table()
with st.container(horizontal=True, gap="medium", key="games"):
    if not (is_free := scenarios.pick_talk() == scenarios.FREE):
        scenarios.pick(table)
        voice = speaker.pick(model, table.chat.scenario)
if is_free:
    free_talk.show(models.live(model, "chat with it"))
    st.stop()

scenarios.offer_form(table)
scenarios.offer_training(model, table.chat.scenario)
live = speaker.is_live(voice, model)

chat, is_steered = table.chat, controls.has_dials(table.chat.scenario)
talk, panels, steering = st.container(key="game").columns([5, 3, 3], gap="small")
with talk:
    conversation.show(table, voice, live)
    if chat.ending:
        game.show_ending(table, chat.ending)
    else:
        game.show_form(table)
with panels, st.container(key="panels"):
    with st.container(border=True, key="belief_panel", gap="small"):
        st.markdown("**What it thinks you want**")
        game.show_belief(chat)
    with st.container(border=True, key="table_panel", gap="small"):
        game.show_table(table)
with steering, st.container(border=True, gap="small"):
    st.markdown("**Steer it**")
    st.caption(
        "This agent reads you and is being steered. A dial pushes on the model's inner state as "
        "it speaks, and its unsteered reply is shown beside as the control."
        if is_steered
        else "This agent reads you, but has no dials."
    )
    if is_steered:
        controls.show(chat)
    conversation.offer_replay(table, voice, live)
    with st.expander("More dials"):
        if is_steered:
            controls.show_more(chat)
            adapters.pick_method(model, chat)
        dials.show()
        if chat.talks and (worker := models.ready(model)):
            dials.gauges(worker, {"you": chat.talks[-1].said, "it": chat.talks[-1].reply})

with st.expander("Save, share or open a game"):
    offer_link(table)
    conversation.show_files(table, voice)
with st.expander("Does the steering work?"):
    scores.show_judged(model)
    scores.show_dials(model)
    view.button("Does reading pay?", "results", part="tournament")
    view.button("The methods, judged", "results", part="judge")
