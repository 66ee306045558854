import streamlit as st

from tomviz.ui import sidebar
from tomviz.ui.belief import lines

st.title("Who believes what?", anchor=False)
lines.show(sidebar.selection().model)
