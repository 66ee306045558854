"""Scores on a task, as commands print them."""

from collections import Counter

from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.evaluation.items import Scores
from tomviz.evaluation.marking import BASELINE, scores_of
from tomviz.evaluation.scorecards import findings
from tomviz.evaluation.tables import layout
from tomviz.reports.summary import Summary, check_usable, listed, records, summarise


def of_scores(scores: Scores) -> Summary:
    """R² has four decimals and a percentage two, as in the papers' own records."""
    value: dict[str, object] = {}
    intervals, lines = {}, list(scores.notes)
    for name, found in scores.figures.items():
        places = 4 if name in ("buyer", "seller") else 2
        figure, low, high = (round(x, places) for x in (found.value, found.low, found.high))
        value[name], intervals[name] = figure, {"low": low, "high": high, "n": found.n}
        lines += [f"{name:22}{figure:>8} (95% interval {low} to {high}, n = {found.n})"]
    unparsed = ", ".join(f"{name} ({count})" for name, count in scores.unparsed.items())
    lines += [f"Missing or not parsed, and so wrong: {unparsed or 'nothing'}."]
    more = {"n": scores.n, "intervals": intervals, "unparsed": scores.unparsed}
    return {**value, **more, "notes": scores.notes}, lines


@summarise.register
def _of_scorecard(card: Scorecard) -> Summary:
    overall = findings.overall(card)
    own = overall[overall["method"].isin(["reader", "latentqa", "steered"])]
    own = own[own["versus"] == ""]
    value = {
        "id": card.id,
        **dict(zip(own["metric"], own["value"], strict=True)),
        "manifest": card.manifest,
        "figures": records(card.figures),
    }
    lines = [f"{card.manifest.command} ({card.id}), with 95% intervals"]
    lines += [findings.THRESHOLDED] * ("intent_macro" in value)
    return value, lines + listed(findings.table(card))


@summarise.register
def _of_run(run: BenchmarkRun) -> Summary:
    manifest = run.manifest
    share = f"It answers {manifest.conversations} of the {manifest.out_of} test conversations."
    notes = (f"{manifest.command} ({run.id})", share, *manifest.notes)
    scores = Scores(len(run.responses), scores_of(run), Counter(manifest.unparsed), notes)
    value, lines = of_scores(scores)
    for group in run.figures["group"].unique():
        if gain := scores_of(run, group, BASELINE).get("all"):
            own = scores_of(run, group)["all"].value
            interval = f"{gain.value:+.1f} ({gain.low:.1f} to {gain.high:.1f}, n = {gain.n})"
            lines += [f"ALL, {group}: {own:.1f}. Paired difference from words alone: {interval}"]
    more = {"id": run.id, "manifest": manifest, "figures": records(run.figures)}
    return value | more, lines


@check_usable.register
def _check_scores(scored: Scorecard | BenchmarkRun) -> None:
    summarise(scored)
    for number in layout.TITLES:
        layout.table(number, [scored]).shown()
