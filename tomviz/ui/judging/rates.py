"""Choosing a contest, and its win rates."""

from functools import partial
from html import escape

import plotly.graph_objects as go
import streamlit as st

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.backends.protocol import ModelSpec
from tomviz.charts.judging import by_label, by_match
from tomviz.evaluation.judging import findings
from tomviz.evaluation.judging.entrants import MATCHES, Match
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import literal

_MATCHES = {"-".join(match): match for match in MATCHES}
_FIRST = next(iter(_MATCHES))


def pick_contest(model: ModelSpec) -> Comparison:
    """The model's own come first, and the fullest of those. With none at all, the page ends."""

    def rank(contest: Comparison) -> tuple[bool, int, bool]:
        manifest = contest.manifest
        return manifest.model.name != model.name, -manifest.per_label, bool(manifest.judges)

    def describe(name: str) -> str:
        own = contests[name]
        turns = len(own.replies.drop_duplicates(["dialogue", "turn"]))
        return f"{own.manifest.model.short_name}, {turns} turns: {findings.judge_name(own)}"

    contests = {contest.id: contest for contest in sorted(library.contests(), key=rank)}
    if not contests:
        st.info(literal(f"Nothing has been judged yet. Run `{JudgeRequest(model).command}`."))
        st.stop()
    left, right = st.columns(2)
    with left:
        first = next(iter(contests))
        name = view.choose(st.selectbox, "Model and judge", "contest", contests, first, describe)
    with right:
        names = {key: findings.match_name(*match) for key, match in _MATCHES.items()}
        view.choose(st.selectbox, "Match", "match", names, _FIRST, names.__getitem__)
    return contests[name]


def chosen_match() -> Match:
    return _MATCHES[view.chosen("match", _MATCHES, _FIRST)]


def show_matches(contest: Comparison) -> None:
    _clickable(kept(_chart, contest), "matches")


def show_labels(contest: Comparison) -> None:
    _clickable(kept(_chart, contest, chosen_match()), "labels")


def show_counts(contest: Comparison) -> None:
    judge, rows = findings.judge_name(contest), findings.rates_of(contest.figures, *chosen_match())
    with st.expander("Wins, losses, ties and failures"):
        files.table(findings.overview(contest.figures, judge), "win-rates")
        st.markdown(f"**{findings.match_name(*chosen_match())}**")
        labels = list(map(findings.label_name, rows.index))
        files.table(findings.table(rows, labels, judge), "win-rates-by-label")
        st.caption(literal(f"From `{contest.manifest.command}`."))


def _chart(contest: Comparison, match: Match | None = None) -> go.Figure:
    judge = escape(findings.judge_name(contest))
    return by_label(contest.figures, match, judge) if match else by_match(contest.figures, judge)


def _clickable(figure: go.Figure, key: str) -> None:
    plot(figure, key, on_select=partial(_on_click, key), selection_mode="points")


def _on_click(key: str) -> None:
    for point in st.session_state[key]["selection"]["points"]:
        entrant, versus, label = point["customdata"]
        view.remember(match=f"{entrant}-{versus}", label=label, outcome=None)
