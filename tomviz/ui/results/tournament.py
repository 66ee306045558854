"""What reading wins in the short game and in a tournament, and any one of the latter's games."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from tomviz.data.downloads import MissingDatasetError
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.exchanges import Act, Insight, Kind, Speech
from tomviz.negotiation.agent.review import pareto_frontier
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.tournament import report
from tomviz.negotiation.tournament.games import REASON, participants_of
from tomviz.negotiation.tournament.report import paired_leads
from tomviz.negotiation.tournament.result import Tournament
from tomviz.negotiation.tournament.run import TournamentRequest
from tomviz.negotiation.ultimatum import report as ultimatums
from tomviz.negotiation.ultimatum.result import Ultimatums
from tomviz.negotiation.ultimatum.run import UltimatumRequest
from tomviz.ui import files, jobs, library, selection, view
from tomviz.ui.negotiation import markup
from tomviz.ui.plots import plot
from tomviz.ui.text import finding, literal

_NO_REASON = "[a CaSiNo participant's reason, shown once that dataset is downloaded]"


def show() -> None:
    st.subheader("Does reading win it anything, with one offer to a real person?", anchor=False)
    _show_short_game(selection.stock_model())
    st.subheader("In a full haggle, against scripted partners", anchor=False)
    if played := _find(selection.stock_model()):
        parts = report.parts_of(report.games_of(played))
        games = parts[view.tab("Games", "games", {name: report.PARTS[name] for name in parts})]
        with st.container(key="outcome"):
            finding(report.on_reading(games))
        _show_leads(games)
        _show_figures(played, games)
        st.subheader("Open a game", anchor=False)
        _show_game(played, games)


def _show_short_game(model: ModelSpec) -> None:
    if not (played := next(iter(library.ranked(Ultimatums, model.name)), None)):
        st.info(
            literal(
                f"{model.name} hasn't been scored yet. Run `{UltimatumRequest(model).command}`."
            )
        )
        return
    by_dataset = ultimatums.points_of(played)
    for column, (title, points) in zip(
        st.columns(len(by_dataset), gap="large"), by_dataset.items(), strict=True
    ):
        others = (own for own in report.INSIGHT_TITLES.items() if own[0] is not Insight.OFF)
        leads = {name: ultimatums.lead(points, Insight.OFF, own) for own, name in others}
        with column:
            finding(ultimatums.on_reading(title, points))
            plot(paired_leads(leads, "Points over reading off"), f"short_{title}")
    with st.expander("Every figure, with its 95% interval"):
        files.small_table(ultimatums.table(played), "short_game")


def _find(model: ModelSpec) -> Tournament | None:
    """The model's longest. If it has none, offer to play one."""
    if not (longest := next(iter(library.ranked(Tournament, model.name)), None)):
        st.info(literal(f"{model.name} has played no tournament yet. It takes about an hour."))
        jobs.offer(TournamentRequest(model), "Play it in the background")
    return longest


def _show_leads(games: pd.DataFrame) -> None:
    others = {title: own for own, title in report.INSIGHT_TITLES.items() if own is not Insight.ON}
    for column, measure in zip(st.columns(2, gap="large"), report.POINTS, strict=True):
        leads = {title: report.lead(games, measure, own) for title, own in others.items()}
        with column:
            title = f"Lead of reading on, in {report.MEASURES[measure].lower()}"
            plot(paired_leads(leads, title), measure)


def _show_figures(tournament: Tournament, games: pd.DataFrame) -> None:
    files.small_table(report.table(games), "tournament")
    st.caption(
        "Every game is played five ways, with the same partner, priorities and seed. With reading "
        "on, the agent goes by its probes and the partner's words and offers. Words alone leaves "
        "out the probes, and wrong reverses the reading. A deal is Pareto-optimal if no split is "
        "better for one side without being worse for the other, as all are between sides with the "
        "same priorities. Lines and brackets are 95% intervals."
    )
    st.caption(literal(report.on_honesty(tournament)))
    with st.expander("By kind of partner"):
        files.small_table(report.by_partner(games), "partners")


def _show_game(tournament: Tournament, games: pd.DataFrame) -> None:
    partners = dict(zip(games["game"], games["partner"], strict=True))
    titles = report.INSIGHT_TITLES
    left, right = st.columns([3, 2], gap="large")
    with right:
        number = view.choose(
            st.selectbox, "Game", "played", partners, min(partners), lambda n: f"{n}: {partners[n]}"
        )
        insight = view.choose(
            st.selectbox, "Played with", "insight", titles, Insight.ON, titles.__getitem__
        )
        game = games.set_index(["game", "insight"]).loc[number, insight]
        _show_outcome(game)
    with left:
        said = tournament.exchanges
        said = said[(said["game"] == number) & (said["insight"] == insight)]
        reason = _reason_of(game["participant"])
        for row in said.to_dict("records"):
            st.html(markup.bubble("Partner", row["said"].replace(REASON, reason), "tv-own"))
            speech = Speech(row["reply"], (), Act(Kind.CHAT), row["own_words"])
            st.html(markup.spoken("Agent", speech, "tv-steered"))


def _show_outcome(game: pd.Series) -> None:
    partner, agent = (tuple(game[name].split(" > ")) for name in ("partner_order", "agent_order"))
    orders = {"The partner wanted": partner, "The agent wanted": agent}
    ranked = (markup.fact(n, markup.ranking(own, DEFAULT_SCENARIO)) for n, own in orders.items())
    st.html("".join(ranked))
    at = game["worked_out_at"]
    finding(
        f"{'Deal' if game['deal'] else 'No deal'}: the agent scored {game['own_points']}, and its",
        f"partner {game['partner_points']}.",
        f"It knew their top item from turn {at} on." if at else "It never knew their top item.",
    )
    points = (game["partner_points"], game["own_points"])
    chart = pareto_frontier(DEFAULT_SCENARIO, partner, agent, points)
    plot(chart.update_xaxes(title="The partner's points"), "pareto")


def _reason_of(participant: str) -> str:
    with suppress(MissingDatasetError):
        people = participants_of(load_dialogues("casino")) if participant else []
        return next((one.reason for one in people if one.name == participant), _NO_REASON)
    return _NO_REASON
