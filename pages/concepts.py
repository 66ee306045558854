import streamlit as st

from tomviz.concepts.run import ConceptRequest
from tomviz.ui import header, jobs, models, selection
from tomviz.ui.concepts import form, report
from tomviz.ui.hosting import is_public

header.draw("Does it work on your own idea?")
model = selection.stock_model()
left, right = st.columns([2, 3], gap="large")
with left:
    st.markdown(
        "A **concept** is a difference that pairs of texts show, such as formal against casual. "
        "tomviz learns to spot it inside the model, and to push replies toward it."
    )
    worker = models.live(model, "try a concept" if is_public() else "make and try a concept")
    if is_public():
        st.caption("Only the host can make new ones here.")
    else:
        form.show(worker)
        jobs.job_list(ConceptRequest)
with right:
    if concept := report.pick(model):
        report.show(concept)
        if worker:
            report.try_out(worker, concept)
        report.offer_files(concept)
