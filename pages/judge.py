import streamlit as st

from tomviz.evaluation.judge import report
from tomviz.ui import sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.judge import panel, rates, replies, votes
from tomviz.ui.text import finding, literal

st.title("Does steering bring a reply nearer the human's?", anchor=False)
comparison, match = rates.pick_comparison(sidebar.stock_model())
judge = report.judge_name(comparison)

with st.container(key="outcome"):
    finding(report.on_match(comparison.figures, *match, judge))
st.caption(literal(f"{report.on_judge(comparison)} {report.LABEL_CAVEAT}"))
left, right = st.columns([2, 3], gap="large")
with left:
    rates.show_matches(comparison)
with right:
    rates.show_labels(comparison, match)
st.caption(
    "A win rate is wins / (wins + losses), and its line is the 95% interval. Grey bars are "
    f"controls. Click a bar to read its replies. {literal(report.on_strengths(comparison))}"
)
rates.show_counts(comparison, match)

if turns := replies.require_turns(comparison):
    tabs = {"read": "Read the replies", "vote": "Vote blind", "others": "Ask other judges"}
    match "read" if is_public() else view.tab("What to do", "tab", tabs):
        case "read":
            replies.show(comparison, match, turns)
        case "vote":
            votes.show(comparison, turns)
        case _:
            panel.show(comparison)
