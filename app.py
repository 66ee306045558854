"""The dashboard's navigation. Start it with `tomviz serve`."""

import streamlit as st

from tomviz.registry import load_plugins
from tomviz.ui import STYLESHEET, tab_state, view
from tomviz.ui.text import explaining_failures

st.set_page_config(page_title="tomviz", page_icon="🧠", layout="wide")
tour = st.Page("pages/home.py", title="Tour", icon=":material/tour:", default=True)
others = [
    st.Page("pages/story.py", title="Story", icon=":material/menu_book:"),
    st.Page("pages/negotiation.py", title="Negotiation", icon=":material/psychology:"),
    st.Page("pages/chat.py", title="Chat", icon=":material/forum:"),
    st.Page("pages/concepts.py", title="Concepts", icon=":material/lightbulb:"),
    st.Page("pages/results.py", title="Results", icon=":material/insights:"),
]
page = st.navigation([tour, *others], position="top")
st.html(STYLESHEET)
tab_state.resume(waits=page is not tour)
view.open_page(page.url_path)
with explaining_failures():
    load_plugins()
    page.run()
