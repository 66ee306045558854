"""Win rates in words and as a table. The proxy is named wherever one of its figures appears."""

import pandas as pd

from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.evaluation.judging.verdicts import ALL, Outcome
from tomviz.intervals import Estimate, percent
from tomviz.steering.method import phrase_of, title_of

PROXY = "Embedding proxy"
LABEL_CAVEAT = (
    "The steering label is taken from the human turn itself, so a win shows that steering carries "
    "the label into the reply, and not that the agent could have guessed it."
)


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
    found = Estimate(*row[["value", "low", "high", "n"]])
    verdict, own, other = found.against(0.5), phrase_of(name), phrase_of(versus)
    return (
        f"{judge}: {own} {verdict} {other}, with the nearer reply in {found} of the decided pairs "
        f"(ties: {row['tie']}, failures: {row['failure']})."
    )


def table(figures: pd.DataFrame, names: list[str], judge: str) -> pd.DataFrame:
    """A row for each of `figures`, under `names`."""
    rates = [
        f"{percent(value)} ({percent(low)} to {percent(high)})" if n else ""
        for value, low, high, n in figures[["value", "low", "high", "n"]].itertuples(index=False)
    ]
    counts = figures[list(Outcome)].set_axis(["Wins", "Losses", "Ties", "Failures"], axis=1)
    return counts.assign(**{f"Win rate ({judge})": rates}).set_axis(names)


def overview(figures: pd.DataFrame, judge: str) -> pd.DataFrame:
    rows = figures[figures["label"] == ALL]
    return table(rows, list(map(match_name, rows["entrant"], rows["versus"])), judge)
