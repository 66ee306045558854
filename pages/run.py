import streamlit as st

from tomviz.belief.accuracy.comparison import TESTS
from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.accuracy.run import AccuracyRequest
from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest
from tomviz.belief.teaching.run import BeliefRequest
from tomviz.storage import SHIPPED
from tomviz.ui import jobs, library, sidebar
from tomviz.ui.belief import study_form
from tomviz.ui.text import literal

st.title("What about another model?", anchor=False)
st.markdown(
    "A study of the default model takes about a quarter of an hour on two CPU cores. It goes on "
    "while you browse, and resumes where it stopped if you cancel it or close tomviz."
)
study_form.show()
jobs.job_list(StudyRequest, AccuracyRequest, BeliefRequest)

st.subheader("Finished studies", anchor=False)
for study in reversed(library.every(Study)):
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        net_flip = headline(study).net_flip
        st.markdown(
            f"**{literal(findings.title(study))}**  \nNet flips: {net_flip}", width="stretch"
        )
        if st.button("Open", key=f"open_{study.id}"):
            sidebar.show(study)
            st.switch_page("pages/layers.py")
for accuracy in (one for one in library.every(Accuracy) if one.folder.parent != SHIPPED):
    page = "Compare" if accuracy.source in TESTS else "Stories"
    st.caption(literal(f"`{accuracy.manifest.command}` is finished, and shown on the {page} page."))
