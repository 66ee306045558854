import streamlit as st

from tomviz.ui.tour import stage, steps

st.title("Can a machine tell what you think?", anchor=False)
with st.container(key="tour"):
    _, show = steps.STEPS[step := steps.pick_step()]
    show(stage.set_up())
if step == "guess":
    steps.offer_shortcuts()
