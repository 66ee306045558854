import streamlit as st

from tomviz.evaluation.judge import report
from tomviz.ui import judge, sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import finding, literal

st.title("Does steering bring a reply nearer the human's?", anchor=False)
comparison, match = judge.pick_comparison(sidebar.stock_model())

with st.container(key="outcome"):
    finding(report.on_match(comparison.figures, *match, report.judge_name(comparison)))
st.caption(literal(f"{report.on_judge(comparison)} {report.LABEL_CAVEAT}"))
left, right = st.columns([2, 3], gap="large")
with left:
    judge.show_matches(comparison)
with right:
    judge.show_labels(comparison, match)
st.caption(
    "A win rate is wins / (wins + losses), and its line is the 95% interval. Grey bars are "
    f"controls. Click a bar to read its replies. {literal(report.on_strengths(comparison))}"
)
judge.show_counts(comparison, match)

if turns := judge.require_turns(comparison):
    tabs = {"read": "Read the replies", "vote": "Vote blind", "others": "Ask other judges"}
    match "read" if is_public() else view.tab("What to do", "tab", tabs):
        case "read":
            judge.show_replies(comparison, match, turns)
        case "vote":
            judge.take_votes(comparison, turns)
        case _:
            judge.offer_judges(comparison)
