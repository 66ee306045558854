"""Win rates in words, tables and charts. The proxy is named wherever one of its figures appears."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from tomviz.core.intervals import Estimate, briefly
from tomviz.core.style import CONTROL, MAIN, described, error_bars, finish
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.verdicts import ALL, Match, Outcome, matches_in
from tomviz.negotiation.steering import METHODS, PLAIN, phrase_of, title_of
from tomviz.store.files import ESTIMATE
from tomviz.store.report import Report, Summary, listed, records

PROXY = "Embedding proxy"
LABEL_CAVEAT = (
    "The steering label is taken from the human turn itself, so a win shows that steering carries "
    "the label into the reply, and not that the agent could have guessed it."
)

_EVEN = 0.5


class ComparisonReport(Report[Comparison]):
    def summary(self) -> Summary:
        comparison = self.result
        manifest, judge = comparison.manifest, judge_name(comparison)
        value = {
            "id": comparison.id,
            "judge": judge,
            "manifest": manifest,
            "figures": records(comparison.figures),
            "validation": records(comparison.validation),
        }
        lines = [f"{manifest.command} ({comparison.id}), with 95% intervals"]
        lines += [on_judge(comparison), LABEL_CAVEAT, on_strengths(comparison)]
        return value, lines + listed(overview(comparison.figures, judge).astype(str))

    @property
    def estimates(self) -> pd.DataFrame:
        return self.result.figures[["label", "entrant", "versus", *ESTIMATE]]

    def figures(self) -> dict[str, go.Figure]:
        return {on_judge(self.result): by_match(self.result.figures, judge_name(self.result))}

    def check(self) -> None:
        comparison = self.result
        if comparison.figures.empty:
            raise ValueError("it has no figures")
        for match in matches_in(comparison.figures):
            on_match(comparison.figures, *match, judge_name(comparison))


def judge_name(comparison: Comparison) -> str:
    return " + ".join(comparison.manifest.judges) or PROXY


def on_judge(comparison: Comparison) -> str:
    if comparison.manifest.judges:
        return f"Judged by {judge_name(comparison)}, blind and in both orders."
    return (
        f"No model judged these. A proxy stands in: similarity to the human's turn under "
        f"{comparison.manifest.embedder}, which rewards naming the same things."
    )


def on_strengths(comparison: Comparison) -> str:
    strengths, n = comparison.manifest.strengths, comparison.validation["n"].max()
    chosen = " and ".join(f"{s:g} for {phrase_of(name)}" for name, s in strengths.items())
    return f"The proxy chose the strengths on {n} validation turns: {chosen}."


def match_name(name: str, versus: str) -> str:
    return f"{title_of(name)} against {phrase_of(versus)}"


def label_name(label: str) -> str:
    return "All labels" if label == ALL else label.replace(":", ": ").replace("-", " ").capitalize()


def rates_of(figures: pd.DataFrame, name: str, versus: str) -> pd.DataFrame:
    rows = figures[(figures["entrant"] == name) & (figures["versus"] == versus)]
    return rows.set_index("label")


def on_match(figures: pd.DataFrame, name: str, versus: str, judge: str) -> str:
    rates = rates_of(figures, name, versus)
    if rates.empty or not (row := rates.loc[ALL])["n"]:
        return f"{judge}: no pair has been decided yet for {match_name(name, versus)}."
    found = Estimate.in_row(row)
    verdict, own, other = found.against(_EVEN), phrase_of(name), phrase_of(versus)
    return (
        f"{judge}: {own} {verdict} {other}, with the nearer reply in {found} of the decided pairs "
        f"(ties: {row['tie']}, failures: {row['failure']})."
    )


def table(figures: pd.DataFrame, names: list[str], judge: str) -> pd.DataFrame:
    """A row for each of `figures`, under `names`."""
    rates = [briefly(Estimate.in_row(row)) if row.n else "" for row in figures.itertuples()]
    counts = figures[list(Outcome)].set_axis(["Wins", "Losses", "Ties", "Failures"], axis=1)
    return counts.assign(**{f"Win rate ({judge})": rates}).set_axis(names)


def overview(figures: pd.DataFrame, judge: str) -> pd.DataFrame:
    rows = figures[figures["label"] == ALL]
    return table(rows, list(map(match_name, rows["entrant"], rows["versus"])), judge)


def by_match(figures: pd.DataFrame, judge: str) -> go.Figure:
    rows = figures[figures["label"] == ALL]
    names = [
        escape(match_name(*match)).replace(" against ", "<br>against ")
        for match in matches_in(rows)
    ]
    figure = go.Figure(_bars(rows, names))
    return _finish(figure, judge).update_layout(showlegend=False)


def by_label(figures: pd.DataFrame, match: Match, judge: str) -> go.Figure:
    """The paper's Figure 3. A method that faces the plain agent stands beside its control."""
    name, versus = match
    matches = [match]
    if versus == PLAIN.name and name in METHODS:
        matches.append((METHODS[name].control.name, versus))
    figure = go.Figure()
    for one in matches:
        rows = rates_of(figures, *one).reset_index()
        figure.add_trace(_bars(rows, list(map(label_name, rows["label"]))))
        figure.data[-1].name = escape(match_name(*one))
    return _finish(figure, judge).update_layout(showlegend=True)


def _bars(rows: pd.DataFrame, names: list[str]) -> go.Bar:
    return go.Bar(
        y=names,
        x=rows["value"] - _EVEN,
        base=_EVEN,
        orientation="h",
        marker_color=[MAIN if name in METHODS else CONTROL for name in rows["entrant"]],
        error_x=error_bars(rows),
        customdata=rows[["entrant", "versus", "label"]].to_numpy().tolist(),
        hovertext=described(rows, ".0%"),
        hoverinfo="text",
        unselected_marker_opacity=1,
    )


def _finish(figure: go.Figure, judge: str) -> go.Figure:
    figure.add_vline(_EVEN, line={"color": CONTROL, "width": 1})
    figure.update_xaxes(title=f"Win rate ({judge})", tickformat=".0%", range=[0, 1.01], dtick=0.25)
    figure.update_yaxes(autorange="reversed")
    return finish(figure, 460).update_layout(hovermode="closest")
