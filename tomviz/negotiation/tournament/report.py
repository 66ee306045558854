"""What a tournament shows, as tables, sentences and a figure."""

from collections.abc import Mapping
from dataclasses import asdict

import pandas as pd
import plotly.graph_objects as go

from tomviz.core import style
from tomviz.core.intervals import Estimate, briefly, mean, rate
from tomviz.negotiation.agent.exchanges import Insight
from tomviz.negotiation.tournament.result import Tournament
from tomviz.store.report import Report, Summary, listed, records

INSIGHT_TITLES = {
    Insight.ON: "Reading on",
    Insight.OFF: "Reading off",
    Insight.WRONG: "Reading wrong",
    Insight.WORDS: "Words alone",
    Insight.TRUTH: "Told the truth",
}
MEASURES = {
    "own_points": "Own points",
    "joint_points": "Joint points",
    "optimal": "Pareto-optimal deals",
    "walked": "Walk-aways",
}
POINTS = ("own_points", "joint_points")
PARTS = {"all": "All games", "unlike": "Different priorities", "alike": "The same priorities"}


def games_of(tournament: Tournament) -> pd.DataFrame:
    """`alike` marks games between sides with the same priorities, who have nothing to trade."""
    games = tournament.games
    return games.assign(
        joint_points=games["own_points"] + games["partner_points"],
        walked=~games["deal"],
        alike=games["agent_order"] == games["partner_order"],
    )


def parts_of(games: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Those of PARTS that have enough games for an interval."""
    parts = zip(PARTS, (games, games[~games["alike"]], games[games["alike"]]), strict=True)
    return {name: own for name, own in parts if own["game"].nunique() > 1}


def figures(games: pd.DataFrame) -> pd.DataFrame:
    """A row for each insight and measure. Pareto-optimal deals are a share of the deals."""
    rows = []
    for insight in Insight:
        own = games[games["insight"] == insight]
        for measure in MEASURES:
            values = own[own["deal"]][measure] if measure == "optimal" else own[measure]
            if len(values) > 1:
                estimate = mean(values) if measure in POINTS else rate(values)
                rows.append({"insight": str(insight), "measure": measure, **asdict(estimate)})
    return pd.DataFrame(rows, columns=["insight", "measure", *Estimate.__annotations__])


def lead(games: pd.DataFrame, measure: str, over: Insight) -> Estimate:
    """Of reading on, game by game."""
    paired = games.pivot(index="game", columns="insight", values=measure)
    return mean(paired[Insight.ON] - paired[over])


def table(games: pd.DataFrame) -> pd.DataFrame:
    """For people to read."""
    cells = {
        (row.insight, row.measure): (in_points if row.measure in POINTS else briefly)(
            Estimate.in_row(row)
        )
        for row in figures(games).itertuples()
    }
    return pd.DataFrame(
        {"The agent": title}
        | {name: cells.get((insight, key), "") for key, name in MEASURES.items()}
        for insight, title in INSIGHT_TITLES.items()
    )


def by_partner(games: pd.DataFrame) -> pd.DataFrame:
    """The lead of reading on over reading off, against each kind of partner."""
    return pd.DataFrame(
        {"Partner": partner, "Games": own["game"].nunique()}
        | {
            f"Lead in {MEASURES[m].lower()}": in_points(lead(own, m, Insight.OFF), "+")
            for m in POINTS
        }
        for partner, own in games.groupby("partner")
        if own["game"].nunique() > 1
    )


def in_points(estimate: Estimate, sign: str = "") -> str:
    numbers = (estimate.value, estimate.low, estimate.high)
    return "{} ({} to {})".format(*(f"{x:{sign}z.1f}".replace("-", "−") for x in numbers))


def on_reading(games: pd.DataFrame) -> str:
    own, joint = (lead(games, measure, Insight.OFF) for measure in POINTS)
    words = lead(games, "own_points", Insight.WORDS)
    return (
        f"Over {own.n} games, reading on {own.against(0)} reading off in the agent's own points: "
        f"its lead is {in_points(own, '+')}. In joint points it {joint.against(0)} reading off, at "
        f"{in_points(joint, '+')}. In its own points it {words.against(0)} the words alone."
    )


def on_honesty(tournament: Tournament) -> str:
    offers, games = tournament.exchanges.query("offers"), tournament.games
    unsaid = (games["deal"] & ~games["deal_was_said"]).sum()
    return (
        f"As its partners heard them, {offers['valid'].sum():,} of the agent's {len(offers):,} "
        f"spoken offers added up and were what was on the table. Of {games['deal'].sum()} deals "
        f"in {len(games)} games, {unsaid} differed from what both sides had said."
    )


def paired_leads(leads: Mapping[str, Estimate], title: str) -> go.Figure:
    rows = pd.DataFrame(map(vars, leads.values()))
    dots = go.Scatter(
        x=rows["value"].tolist(),
        y=list(leads),
        mode="markers",
        marker={"color": style.MAIN, "size": 11},
        error_x={**style.error_bars(rows), "thickness": 2},
        hovertext=style.described(rows, "+.1f"),
        hoverinfo="text",
    )
    figure = go.Figure(dots).update_yaxes(autorange="reversed").update_xaxes(title=title)
    return style.finish(figure.add_vline(0, line_color=style.CONTROL), 230)


class TournamentReport(Report[Tournament]):
    def summary(self) -> Summary:
        tournament = self.result
        games = games_of(tournament)
        parts = parts_of(games)
        value = {"id": tournament.id, "manifest": tournament.manifest}
        value |= {name: records(figures(own)) for name, own in parts.items()}
        lines = [f"{tournament.manifest.command} ({tournament.id}), with 95% intervals"]
        lines += [on_honesty(tournament)]
        for name, own in parts.items():
            lines += ["", f"{PARTS[name]}. {on_reading(own)}"]
            lines += listed(table(own).set_index("The agent"))
        return value, lines

    @property
    def estimates(self) -> pd.DataFrame:
        rows = figures(games_of(self.result))
        return rows[["measure", *rows.columns.drop("measure")]]
