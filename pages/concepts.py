import streamlit as st

from tomviz.concepts.fit import ConceptRequest
from tomviz.ui import jobs, models, sidebar
from tomviz.ui.concepts import collection, form, report, scores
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
        form.show(worker)
    jobs.job_list(ConceptRequest)
if concept := collection.pick(model):
    report.show(concept)
    if worker:
        scores.show(worker, concept)
    collection.show(concept)
