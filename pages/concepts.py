import streamlit as st

from tomviz.concepts.run import ConceptRequest
from tomviz.ui import concepts, jobs, models, sidebar
from tomviz.ui.hosting import is_public

st.title("Does it work on your concept?", anchor=False)
st.markdown(
    "Give pairs of texts that differ in one thing. tomviz learns to read that thing from the "
    "model's activations and to steer by it, and tests both on pairs that it held out."
)
model = sidebar.stock_model()
worker = models.live(model, "make and try a concept")
if not is_public():
    with st.expander("Make or import a concept"):
        concepts.show_form(worker)
    jobs.job_list(ConceptRequest)
if concept := concepts.pick(model):
    concepts.show_report(concept)
    if worker:
        concepts.try_out(worker, concept)
    concepts.offer_files(concept)
