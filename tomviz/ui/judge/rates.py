"""Choosing a comparison and one of its matches, and their win rates."""

from functools import partial
from html import escape

import plotly.graph_objects as go
import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.evaluation.judge import report
from tomviz.evaluation.judge.report import by_label, by_match
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import JudgeRequest
from tomviz.evaluation.judge.verdicts import Match, matches_in
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import literal


def pick_comparison(model: ModelSpec) -> tuple[Comparison, Match]:
    """The model's own come first, and the fullest of those. With none at all, the page ends."""

    def rank(comparison: Comparison) -> tuple[bool, int, bool]:
        manifest = comparison.manifest
        return manifest.model.name != model.name, -manifest.per_label, bool(manifest.judges)

    def describe(name: str) -> str:
        own = comparisons[name]
        turns = len(own.replies.drop_duplicates(["dialogue", "turn"]))
        return f"{own.manifest.model.short_name}, {turns} turns: {report.judge_name(own)}"

    comparisons = {
        comparison.id: comparison for comparison in sorted(library.every(Comparison), key=rank)
    }
    if not comparisons:
        st.info(literal(f"Nothing has been judged yet. Run `{JudgeRequest(model).command}`."))
        st.stop()
    left, right = st.columns(2)
    with left:
        first = next(iter(comparisons))
        name = view.choose(st.selectbox, "Model and judge", "contest", comparisons, first, describe)
    with right:
        matches = {"-".join(match): match for match in matches_in(comparisons[name].figures)}
        titles = {key: report.match_name(*match) for key, match in matches.items()}
        key = view.choose(
            st.selectbox, "Match", "match", titles, next(iter(titles)), titles.__getitem__
        )
    return comparisons[name], matches[key]


def show_matches(comparison: Comparison) -> None:
    _clickable(kept(_chart, comparison), "matches")


def show_labels(comparison: Comparison, match: Match) -> None:
    _clickable(kept(_chart, comparison, match), "labels")


def show_counts(comparison: Comparison, match: Match) -> None:
    judge, rows = report.judge_name(comparison), report.rates_of(comparison.figures, *match)
    with st.expander("Wins, losses, ties and failures"):
        files.table(report.overview(comparison.figures, judge), "win-rates")
        st.markdown(f"**{literal(report.match_name(*match))}**")
        labels = list(map(report.label_name, rows.index))
        files.table(report.table(rows, labels, judge), "win-rates-by-label")
        st.caption(literal(f"From `{comparison.manifest.command}`."))


def _chart(comparison: Comparison, match: Match | None = None) -> go.Figure:
    judge = escape(report.judge_name(comparison))
    return (
        by_label(comparison.figures, match, judge) if match else by_match(comparison.figures, judge)
    )


def _clickable(figure: go.Figure, key: str) -> None:
    plot(figure, key, on_select=partial(_on_click, key), selection_mode="points")


def _on_click(key: str) -> None:
    for point in st.session_state[key]["selection"]["points"]:
        *match, label = point["customdata"]
        view.remember(match="-".join(match), label=label, outcome=None)
