"""Scores on a task, as commands print them."""

from collections import Counter
from typing import TypeVar

import pandas as pd

from tomviz.evaluation.items import Scores
from tomviz.evaluation.marks import BASELINE, scores_of
from tomviz.evaluation.result import BenchmarkRun, Scorecard
from tomviz.evaluation.scorecards import findings
from tomviz.evaluation.tables import layout
from tomviz.store.files import ESTIMATE
from tomviz.store.report import Report, Summary, listed, records

Scored = TypeVar("Scored", Scorecard, BenchmarkRun)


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


class _ScoresReport(Report[Scored]):
    def check(self) -> None:
        super().check()
        for number in layout.TITLES:
            layout.table(number, [self.result]).shown()


class ScorecardReport(_ScoresReport[Scorecard]):
    def summary(self) -> Summary:
        card = self.result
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

    @property
    def estimates(self) -> pd.DataFrame:
        return findings.overall(self.result).query("versus == ''")[["metric", "method", *ESTIMATE]]


class BenchmarkReport(_ScoresReport[BenchmarkRun]):
    def summary(self) -> Summary:
        run = self.result
        manifest = run.manifest
        share = f"It answers {manifest.conversations} of the {manifest.out_of} test conversations."
        notes = (f"{manifest.command} ({run.id})", share, *manifest.notes)
        scores = Scores(len(run.responses), scores_of(run), Counter(manifest.unparsed), notes)
        value, lines = of_scores(scores)
        for group in run.figures["group"].unique():
            if gain := scores_of(run, group, BASELINE).get("all"):
                own = scores_of(run, group)["all"].value
                interval = f"{gain.value:+.1f} ({gain.low:.1f} to {gain.high:.1f}, n = {gain.n})"
                lines += [
                    f"ALL, {group}: {own:.1f}. Paired difference from words alone: {interval}"
                ]
        more = {"id": run.id, "manifest": manifest, "figures": records(run.figures)}
        return value | more, lines

    @property
    def estimates(self) -> pd.DataFrame:
        return self.result.figures.query("versus == ''")[["group", "metric", *ESTIMATE]]
