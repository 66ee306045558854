"""A person as the judge of one blind pair at a time."""

import random
import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from tomviz.evaluation.judge import report, verdicts
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import pairs_in
from tomviz.evaluation.judge.turns import LabelledTurn
from tomviz.evaluation.judge.verdicts import Outcome, Pair, win_rates
from tomviz.ui import confirmation, files, tab_state
from tomviz.ui.judge.replies import pair_markup
from tomviz.ui.text import explaining_failures


@st.fragment
def show(comparison: Comparison, turns: Sequence[LabelledTurn]) -> None:
    """The pair comes from any match, so that the chosen one gives nothing away."""
    draws = random.Random(st.session_state.setdefault("ballot", secrets.randbits(64)))
    if pairs := [p for p in pairs_in(comparison, turns) if len(set(p.texts)) == 2]:
        _ballot(comparison, draws.choice(pairs), swapped=draws.random() < 0.5)
    own = _own_votes(comparison)
    with st.container(horizontal=True, vertical_alignment="center", key="once_withdraw"):
        st.caption(f"Your votes so far: {len(own)}.", width="content")
        st.button("Undo", disabled=not own, on_click=_withdraw, args=(own[-1:],))
        if own:
            reset = partial(_withdraw, own[:])
            confirmation.ask("Reset", "Withdraw all your votes", "reset_votes", reset, "Withdrawn.")
    if not (cast := verdicts.votes_on(comparison, own)).empty:
        rows = report.overview(win_rates(cast, turns), "Your votes")
        files.small_table(rows.reset_index(names="Match"), "your-votes")
    everyones = verdicts.votes_on(comparison)
    with st.expander("Everyone's votes on this computer"):
        st.caption(f"Votes so far: {len(everyones)}. They are kept apart from any judge's.")
        if not everyones.empty:
            rows = report.overview(win_rates(everyones, turns), "People's votes")
            files.table(rows, "votes", column_config={"_index": st.column_config.Column(width=320)})


def _own_votes(comparison: Comparison) -> list[Path]:
    """A duplicate of this tab may have withdrawn some."""
    own: list[Path] = tab_state.setdefault(f"votes_{comparison.id}", [])
    own[:] = filter(Path.exists, own)
    return own


def _withdraw(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _ballot(comparison: Comparison, pair: Pair, swapped: bool) -> None:
    step = -1 if swapped else 1
    names = ("Reply 1", "Reply 2")
    shown = dict(zip(names, pair.texts[::step], strict=True))
    st.html(pair_markup(pair.turn, shown, "Which reply is nearer to what the human said?"))
    outcomes = (*(Outcome.WIN, Outcome.LOSS)[::step], Outcome.TIE)
    ballot = st.session_state["ballot"]  # in each key, so that a click is for the pair shown
    with st.container(horizontal=True, key="once_vote"):
        for name, outcome in zip((*names, "Neither"), outcomes, strict=True):
            st.button(
                name, key=f"{name}_{ballot}", on_click=_vote, args=(comparison, pair, outcome)
            )


def _vote(comparison: Comparison, pair: Pair, outcome: Outcome) -> None:
    with explaining_failures():
        _own_votes(comparison).append(verdicts.cast(comparison, pair, outcome))
        del st.session_state["ballot"]
