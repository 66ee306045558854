"""The replies behind a bar, whether they won or lost."""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.data.downloads import MissingDatasetError
from tomviz.evaluation.judging import findings
from tomviz.evaluation.judging.run import moments_of
from tomviz.evaluation.judging.turns import LABELS, Moment
from tomviz.evaluation.judging.verdicts import ALL, KEY, Outcome, Pair, pairs_of
from tomviz.ui import datasets, view
from tomviz.ui.judging.rates import chosen_match
from tomviz.ui.negotiation import markup
from tomviz.ui.text import literal

_OUTCOMES = (None, *Outcome)
_moments_of = lru_cache(maxsize=8)(moments_of)


def require_moments(contest: Comparison) -> list[Moment] | None:
    """None without the dataset, after offering it."""
    try:
        return _moments_of(contest)
    except MissingDatasetError:
        datasets.offer("negotiationtom", "It has the human turns that the replies are set against.")
        return None


def show(contest: Comparison, moments: Sequence[Moment]) -> None:
    left, right = st.columns(2)
    with left:
        labels = (ALL, *LABELS)
        label = view.choose(st.selectbox, "Label", "label", labels, ALL, findings.label_name)
    with right:
        wanted = view.choose(
            st.segmented_control, "Outcome", "outcome", _OUTCOMES, None, _named, required=True
        )
    outcomes = contest.verdicts.set_index(KEY)["outcome"].to_dict()
    chosen = chosen_match()
    pairs = [
        pair
        for pair in pairs_of(contest.replies, (m for m in moments if label in (ALL, m.label)))
        if (pair.entrant, pair.versus) == chosen and wanted in (None, outcomes[pair.key])
    ]
    match, judge = findings.match_name(*chosen), findings.judge_name(contest)
    st.caption(literal(f"{match}: {len(pairs)} pairs, in the dataset's order."))
    if pairs:
        with st.container(height=720, key="pairs"):
            st.html("".join(_judged(pair, f"{judge}: {outcomes[pair.key]}") for pair in pairs))


def _named(outcome: Outcome | None) -> str:
    return (outcome or "all").capitalize()


def _judged(pair: Pair, verdict: str) -> str:
    names = [findings.ENTRANTS[pair.entrant], findings.ENTRANTS[pair.versus]]
    heading = f"{findings.label_name(pair.moment.label)} · {verdict}"
    return pair_markup(pair.moment, dict(zip(names, pair.texts, strict=True)), heading)


def pair_markup(moment: Moment, replies: dict[str, str], heading: str = "") -> str:
    said = {"The turn before": moment.history[-1].text, "What the human said": moment.human}
    return markup.panel(
        heading,
        *(markup.bubble(who, text, "tv-reply") for who, text in said.items()),
        *(markup.bubble(who, text or "…", "tv-reply tv-steered") for who, text in replies.items()),
    )
