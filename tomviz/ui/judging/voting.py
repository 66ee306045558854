"""A person as the judge of one blind pair at a time."""

import random
import secrets
from collections.abc import Sequence

import streamlit as st

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.evaluation.judging import findings, votes
from tomviz.evaluation.judging.turns import Moment
from tomviz.evaluation.judging.verdicts import Outcome, Pair, pairs_of, win_rates
from tomviz.ui import files
from tomviz.ui.judging.replies import pair_markup
from tomviz.ui.text import explaining_failures

_JUDGE = "People's votes"


@st.fragment
def show(contest: Comparison, moments: Sequence[Moment]) -> None:
    """The pair comes from any match, so that the chosen one gives nothing away."""
    draws = random.Random(st.session_state.setdefault("ballot", secrets.randbits(64)))
    if pairs := [p for p in pairs_of(contest.replies, moments) if len(set(p.texts)) == 2]:
        _ballot(contest, draws.choice(pairs), swapped=draws.random() < 0.5)
    cast = votes.votes_on(contest)
    st.caption(f"Votes so far: {len(cast)}. They stay on this computer, apart from any judge's.")
    if not cast.empty:
        files.table(findings.overview(win_rates(cast, moments), _JUDGE), "votes")


def _ballot(contest: Comparison, pair: Pair, swapped: bool) -> None:
    step = -1 if swapped else 1
    names = ("Reply 1", "Reply 2")
    shown = dict(zip(names, pair.texts[::step], strict=True))
    st.html(pair_markup(pair.moment, shown, "Which reply is nearer to what the human said?"))
    outcomes = (*(Outcome.WIN, Outcome.LOSS)[::step], Outcome.TIE)
    ballot = st.session_state["ballot"]  # in each key, so that a double click votes once
    with st.container(horizontal=True):
        for name, outcome in zip((*names, "Neither"), outcomes, strict=True):
            st.button(name, key=f"{name}_{ballot}", on_click=_vote, args=(contest, pair, outcome))


def _vote(contest: Comparison, pair: Pair, outcome: Outcome) -> None:
    with explaining_failures():
        votes.cast(contest, pair, outcome)
        del st.session_state["ballot"]
