import streamlit as st

from tomviz.belief.study import findings
from tomviz.ui import share, sidebar
from tomviz.ui.hosting import is_public
from tomviz.ui.text import literal

st.title("Take it with you", anchor=False)
st.markdown(
    "The address of any page restores its view. Each table has a CSV button, each chart a button "
    "that saves it as SVG, and Chat saves and opens games."
)
if not is_public():
    st.subheader("Open someone's result", anchor=False)
    share.take_archive()

if study := sidebar.selection().study:
    st.subheader(literal(findings.title(study)), anchor=False)
    st.markdown(
        "The report is one file that opens offline. The zip file opens in another tomviz, and "
        "holds the stories if they are your own."
    )
    share.study_downloads(study)
else:
    st.subheader("The chosen study", anchor=False)
    sidebar.say_no_study()

st.subheader("Trained weights, scores and other results", anchor=False)
share.other_downloads()
