"""The replies behind a bar, whether they won or lost."""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.evaluation.judge import report
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import turns_of
from tomviz.evaluation.judge.turns import LABELS, LabelledTurn
from tomviz.evaluation.judge.verdicts import ALL, KEY, Match, Outcome, Pair, pairs_of
from tomviz.negotiation.steering.method import title_of
from tomviz.ui import datasets, view
from tomviz.ui.negotiation import markup
from tomviz.ui.text import literal

_OUTCOMES = (None, *Outcome)
_turns_of = lru_cache(maxsize=8)(turns_of)


def require_turns(comparison: Comparison) -> list[LabelledTurn] | None:
    """None without the dataset, after offering it."""
    try:
        return _turns_of(comparison)
    except MissingDatasetError:
        datasets.offer("negotiationtom", "It has the human turns that the replies are set against.")
        return None


def show(comparison: Comparison, match: Match, turns: Sequence[LabelledTurn]) -> None:
    left, right = st.columns(2)
    with left:
        labels = (ALL, *LABELS)
        label = view.choose(st.selectbox, "Label", "label", labels, ALL, report.label_name)
    with right:
        wanted = view.choose(
            st.segmented_control, "Outcome", "outcome", _OUTCOMES, None, _named, required=True
        )
    outcomes = comparison.verdicts.set_index(KEY)["outcome"].to_dict()
    pairs = pairs_of(comparison.replies, (t for t in turns if label in (ALL, t.label)), [match])
    pairs = [pair for pair in pairs if wanted in (None, outcomes[pair.key])]
    name, judge = report.match_name(*match), report.judge_name(comparison)
    st.caption(literal(f"{name}: {len(pairs)} pairs, in the dataset's order."))
    if pairs:
        with st.container(height=720, key="pairs"):
            st.html("".join(_judged(pair, f"{judge}: {outcomes[pair.key]}") for pair in pairs))


def _named(outcome: Outcome | None) -> str:
    return (outcome or "all").capitalize()


def _judged(pair: Pair, verdict: str) -> str:
    names = map(title_of, pair.match)
    heading = f"{report.label_name(pair.turn.label)} · {verdict}"
    return pair_markup(pair.turn, dict(zip(names, pair.texts, strict=True)), heading)


def pair_markup(turn: LabelledTurn, replies: dict[str, str], heading: str = "") -> str:
    said = {"The turn before": turn.history[-1].text, "What the human said": turn.human}
    return markup.panel(
        heading,
        *(markup.bubble(who, text, "tv-reply") for who, text in said.items()),
        *(markup.bubble(who, text or "…", "tv-reply tv-steered") for who, text in replies.items()),
    )
