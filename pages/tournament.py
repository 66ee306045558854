import streamlit as st

from tomviz.negotiation.tournament import report
from tomviz.ui import sidebar, view
from tomviz.ui.negotiation import tournament
from tomviz.ui.text import finding

st.title("Does reading its partner win the agent anything?", anchor=False)
st.subheader("With one offer, after real people's talk", anchor=False)
tournament.show_short_game(sidebar.stock_model())
st.subheader("In a full haggle, against scripted partners", anchor=False)
if played := tournament.find(sidebar.stock_model()):
    parts = report.parts_of(report.games_of(played))
    games = parts[view.tab("Games", "games", {name: report.PARTS[name] for name in parts})]
    with st.container(key="outcome"):
        finding(report.on_reading(games))
    tournament.show_leads(games)
    tournament.show_figures(played, games)
    st.subheader("Open a game", anchor=False)
    tournament.show_game(played, games)
