"""The dashboard's navigation and shared sidebar. Start it with `tomviz serve`."""

import streamlit as st

from tomviz.ui import STYLESHEET, sidebar, view
from tomviz.ui.text import explaining_failures

st.set_page_config(page_title="tomviz", page_icon="🧠", layout="wide")
home = st.Page("pages/home.py", title="Overview", icon=":material/home:", default=True)
perspective = [
    st.Page("pages/stories.py", title="Stories", icon=":material/menu_book:"),
    st.Page("pages/layers.py", title="Layers", icon=":material/layers:"),
    st.Page("pages/tune.py", title="Tune", icon=":material/tune:"),
    st.Page("pages/run.py", title="Run a study", icon=":material/play_arrow:"),
]
negotiation = [
    st.Page("pages/negotiations.py", title="Negotiations", icon=":material/psychology:"),
    st.Page("pages/chat.py", title="Chat", icon=":material/forum:"),
    st.Page("pages/judge.py", title="Judge", icon=":material/balance:"),
    st.Page("pages/benchmarks.py", title="Benchmarks", icon=":material/leaderboard:"),
]
page = st.navigation({"": [home], "Perspective": perspective, "Negotiation": negotiation})
st.html(STYLESHEET)
view.write_url()
with explaining_failures():
    sidebar.draw(with_stories=page not in negotiation)
    page.run()
