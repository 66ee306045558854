"""Scores on a task, as commands print them."""

from collections import Counter

from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, Method
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.evaluation.consistency import tables
from tomviz.evaluation.consistency.figures import scores_of
from tomviz.evaluation.negotiation import findings as scores
from tomviz.evaluation.scoring.forms import TRADERS
from tomviz.evaluation.scoring.sheet import Sheet
from tomviz.reports.summary import Summary, check_usable, listed, records, summarise


def of_sheet(sheet: Sheet) -> Summary:
    """R² has four decimals and a percentage two, as in the papers' own records."""
    value: dict[str, object] = {}
    intervals, lines = {}, list(sheet.notes)
    for name, found in sheet.figures.items():
        places = 4 if name in TRADERS else 2
        figure, low, high = (round(x, places) for x in (found.value, found.low, found.high))
        value[name], intervals[name] = figure, {"low": low, "high": high, "n": found.n}
        lines += [f"{name:22}{figure:>8} (95% interval {low} to {high}, n = {found.n})"]
    unparsed = ", ".join(f"{name} ({count})" for name, count in sheet.unparsed.items())
    lines += [f"Missing or not parsed, and so wrong: {unparsed or 'nothing'}."]
    more = {"n": sheet.answers, "intervals": intervals, "unparsed": sheet.unparsed}
    return {**value, **more, "notes": sheet.notes}, lines


@summarise.register
def _of_scorecard(card: Scorecard) -> Summary:
    overall = scores.overall(card)
    own = overall[overall["method"].isin(["reader", "latentqa", "steered"])]
    own = own[own["versus"] == ""]
    value = {
        "id": card.id,
        **dict(zip(own["metric"], own["value"], strict=True)),
        "manifest": card.manifest,
        "figures": records(card.figures),
    }
    lines = [f"{card.manifest.command} ({card.id}), with 95% intervals"]
    return value, lines + listed(scores.table(card))


@summarise.register
def _of_attempt(attempt: BenchmarkRun) -> Summary:
    manifest = attempt.manifest
    share = f"It answers {manifest.conversations} of the {manifest.out_of} test conversations."
    notes = (f"{manifest.command} ({attempt.id})", share, *manifest.notes)
    sheet = Sheet(len(attempt.responses), scores_of(attempt), Counter(manifest.unparsed), notes)
    value, lines = of_sheet(sheet)
    for group in attempt.figures["group"].unique():
        if gain := scores_of(attempt, group, Method.WORDS).get("all"):
            own = scores_of(attempt, group)["all"].value
            interval = f"{gain.value:+.1f} ({gain.low:.1f} to {gain.high:.1f}, n = {gain.n})"
            lines += [f"ALL, {group}: {own:.1f}. Paired difference from words alone: {interval}"]
    more = {"id": attempt.id, "manifest": manifest, "figures": records(attempt.figures)}
    return value | more, lines


@check_usable.register
def _check_scores(scored: Scorecard | BenchmarkRun) -> None:
    summarise(scored)
    for number in tables.TITLES:
        tables.table(number, [scored]).shown()
