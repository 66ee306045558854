"""Judged comparisons: their win rates, the replies behind them, blind votes and other judges."""

import random
import secrets
from collections.abc import Sequence
from functools import lru_cache, partial
from html import escape
from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.engine import service
from tomviz.engine.protocol import ModelSpec
from tomviz.evaluation.judge import report, verdicts
from tomviz.evaluation.judge.report import by_label, by_match
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import JudgeRequest, calls_needed, pairs_in, turns_of
from tomviz.evaluation.judge.turns import LABELS, LabelledTurn
from tomviz.evaluation.judge.verdicts import (
    ALL,
    KEY,
    Match,
    Outcome,
    Pair,
    matches_in,
    pairs_of,
    win_rates,
)
from tomviz.negotiation.steering import title_of
from tomviz.ui import confirmation, datasets, files, jobs, library, selection, tab_state, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation import markup
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import explaining_failures, finding, literal

_OUTCOMES = (None, *Outcome)
_turns_of = lru_cache(maxsize=8)(turns_of)


def show() -> None:
    st.subheader("Does steering bring a reply nearer the human's?", anchor=False)
    comparison, match = _pick_comparison(selection.stock_model())

    with st.container(key="outcome"):
        finding(report.on_match(comparison.figures, *match, report.judge_name(comparison)))
    st.caption(literal(f"{report.on_judge(comparison)} {report.LABEL_CAVEAT}"))
    left, right = st.columns([2, 3], gap="large")
    with left:
        _show_matches(comparison)
    with right:
        _show_labels(comparison, match)
    st.caption(
        "A win rate is wins / (wins + losses), and its line is the 95% interval. Grey bars are "
        f"controls. Click a bar to read its replies. {literal(report.on_strengths(comparison))}"
    )
    _show_counts(comparison, match)

    if turns := _require_turns(comparison):
        tabs = {"read": "Read the replies", "vote": "Vote blind", "others": "Ask other judges"}
        match "read" if is_public() else view.tab("What to do", "tab", tabs):
            case "read":
                _show_replies(comparison, match, turns)
            case "vote":
                _take_votes(comparison, turns)
            case _:
                _offer_judges(comparison)


def _pick_comparison(model: ModelSpec) -> tuple[Comparison, Match]:
    """The model's own come first, and the fullest of those. With none at all, the page ends."""

    def describe(name: str) -> str:
        own = comparisons[name]
        turns = len(own.replies.drop_duplicates(["dialogue", "turn"]))
        return f"{own.manifest.model.short_name}, {turns} turns: {report.judge_name(own)}"

    ranked = library.ranked(Comparison, model.name) + library.ranked(Comparison)
    comparisons = {comparison.id: comparison for comparison in ranked}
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


def _show_matches(comparison: Comparison) -> None:
    _clickable(kept(_chart, comparison), "matches")


def _show_labels(comparison: Comparison, match: Match) -> None:
    _clickable(kept(_chart, comparison, match), "labels")


def _show_counts(comparison: Comparison, match: Match) -> None:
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


def _require_turns(comparison: Comparison) -> list[LabelledTurn] | None:
    """None without the dataset, after offering it."""
    try:
        return _turns_of(comparison)
    except MissingDatasetError:
        datasets.offer("negotiationtom", "It has the human turns that the replies are set against.")
        return None


def _show_replies(comparison: Comparison, match: Match, turns: Sequence[LabelledTurn]) -> None:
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
    return _pair_markup(pair.turn, dict(zip(names, pair.texts, strict=True)), heading)


def _pair_markup(turn: LabelledTurn, replies: dict[str, str], heading: str = "") -> str:
    said = {"The turn before": turn.history[-1].text, "What the human said": turn.human}
    return markup.panel(
        heading,
        *(markup.bubble(who, text, "tv-reply") for who, text in said.items()),
        *(markup.bubble(who, text or "…", "tv-reply tv-steered") for who, text in replies.items()),
    )


@st.fragment
def _take_votes(comparison: Comparison, turns: Sequence[LabelledTurn]) -> None:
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
    st.html(_pair_markup(pair.turn, shown, "Which reply is nearer to what the human said?"))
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


def _offer_judges(comparison: Comparison) -> None:
    if not service.is_set_up():
        st.info(
            "Language models can judge these replies through any OpenAI-compatible service. Set "
            "`OPENAI_API_KEY`, or `OPENAI_BASE_URL` for a local server, and start tomviz again."
        )
        return
    names = st.text_input("Judges", placeholder="The service's models, with commas between")
    if judges := tuple(dict.fromkeys(names.replace(",", " ").split())):
        manifest = comparison.manifest
        request = JudgeRequest(ModelSpec.of(manifest.model), manifest.per_label, judges)
        with explaining_failures():
            calls = calls_needed(comparison, judges)
            st.button(f"Send {calls:,} requests", on_click=jobs.start, args=(request,))
    st.caption(
        "Each judge sees each pair in both orders, with the human's turn and no method's name. "
        "Answers are cached. The result joins the list at the top of the page."
    )
    jobs.job_list(JudgeRequest)
