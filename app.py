"""The dashboard's navigation and shared sidebar. Start it with `tomviz serve`."""

import streamlit as st

from tomviz.registry import load_plugins
from tomviz.ui import STYLESHEET, sidebar, tab_state, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import explaining_failures

st.set_page_config(page_title="tomviz", page_icon="🧠", layout="wide")
tour = st.Page("pages/home.py", title="Tour", icon=":material/tour:", default=True)
beliefs = st.Page("pages/beliefs.py", title="Beliefs", icon=":material/fork_right:")
trace = st.Page("pages/trace.py", title="Trace", icon=":material/my_location:")
perspective = [
    beliefs,
    st.Page("pages/findings.py", title="Findings", icon=":material/insights:"),
    st.Page("pages/stories.py", title="Stories", icon=":material/menu_book:"),
    st.Page("pages/layers.py", title="Layers", icon=":material/layers:"),
    trace,
    st.Page("pages/tune.py", title="Tune", icon=":material/tune:"),
    st.Page("pages/compare.py", title="Compare", icon=":material/compare_arrows:"),
    st.Page("pages/own.py", title="Your stories", icon=":material/edit:"),
]
if not is_public():
    perspective.append(st.Page("pages/run.py", title="Run a study", icon=":material/play_arrow:"))
negotiation = [
    st.Page("pages/negotiations.py", title="Negotiations", icon=":material/psychology:"),
    st.Page("pages/chat.py", title="Chat", icon=":material/forum:"),
    st.Page("pages/tournament.py", title="Tournament", icon=":material/trophy:"),
    st.Page("pages/judge.py", title="Judge", icon=":material/balance:"),
    st.Page("pages/benchmarks.py", title="Benchmarks", icon=":material/leaderboard:"),
]
sharing = st.Page("pages/share.py", title="Share", icon=":material/share:")
concepts = st.Page("pages/concepts.py", title="Concepts", icon=":material/lightbulb:")
pages = {"": [tour, concepts, sharing], "Perspective": perspective, "Negotiation": negotiation}
page = st.navigation(pages, expanded=True)
st.html(STYLESHEET)
tab_state.resume(waits=page is not tour)
view.open_page(page.url_path)
with explaining_failures():
    load_plugins()
    if page in (beliefs, trace):
        sidebar.prefer_taught()
    if page is not tour:
        sidebar.draw(with_stories=page not in (*negotiation, concepts))
    page.run()
