import streamlit as st

from tomviz.evaluation.judging import findings
from tomviz.ui import sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.judging import panel, rates, replies, voting
from tomviz.ui.text import finding, literal

st.title("Does steering bring a reply nearer the human's?", anchor=False)
contest = rates.pick_contest(sidebar.selection().model)
match, judge = rates.chosen_match(), findings.judge_name(contest)

with st.container(key="outcome"):
    finding(findings.on_match(contest.figures, *match, judge))
st.caption(literal(f"{findings.on_judge(contest)} {findings.LABEL_CAVEAT}"))
left, right = st.columns([2, 3], gap="large")
with left:
    rates.show_matches(contest)
with right:
    rates.show_labels(contest)
st.caption(
    "A win rate is wins / (wins + losses), and its line is the 95% interval. Grey bars are "
    f"controls. Click a bar to read its replies. {findings.on_strengths(contest)}"
)
rates.show_counts(contest)

if moments := replies.require_moments(contest):
    tabs = {"read": "Read the replies", "vote": "Vote blind", "others": "Ask other judges"}
    match "read" if is_public() else view.tab("What to do", "tab", tabs):
        case "read":
            replies.show(contest, moments)
        case "vote":
            voting.show(contest, moments)
        case _:
            panel.show(contest)
