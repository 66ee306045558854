"""Scores in words, tables and charts. A gain is claimed only where its interval excludes zero."""

from collections import Counter
from typing import TypeVar

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.core.intervals import Estimate, percent
from tomviz.core.style import CONTROL, MAIN, OTHER, band, described, error_bars, finish
from tomviz.evaluation.marks import BASELINE, scores_of
from tomviz.evaluation.metrics import Scores
from tomviz.evaluation.result import METHOD_TITLES, BenchmarkRun, Scorecard
from tomviz.evaluation.tables import layout
from tomviz.negotiation.probes.intents import THRESHOLD
from tomviz.store.files import ESTIMATE
from tomviz.store.report import Report, Summary, listed, records

METRICS = {
    "both": "Both speakers' orders",
    "user": "First speaker's order",
    "assistant": "Second speaker's order",
    "top_item": "A speaker's top item",
    "top_item_reworded": "Top item, asked in new words",
    "last_item": "A speaker's last item",
    "last_item_unseen": "Last item, a question that it never learned",
    "order_calibration": "Calibration error, orders",
    "desire": "Both speakers' desires",
    "belief": "Both speakers' beliefs",
    "intent_micro": "Thresholded intents, micro F1",
    "intent_macro": "Thresholded intents, macro F1",
    "desire_calibration": "Calibration error, desires",
    "intent_calibration": "Calibration error, intents",
    "buyer": "Buyer's price, R²",
    "seller": "Seller's price, R²",
    "in_range": "Prices inside the 80% range",
    "unparsed": "Answers that can't be parsed",
    "all": "All hints",
    "implied": "Implied needs",
    "negated": "Negated needs",
    "asked": "Needs asked about",
    "desires": "Asks for the dialled item",
    "desires_perplexity": "Perplexity over plain, desire dials",
    "intents": "Shows the dialled intent",
    "intents_perplexity": "Perplexity over plain, intent dials",
}
THRESHOLDED = (
    f"Thresholded intents are all those with a chance of {THRESHOLD:.0%} or more. The benchmark's "
    "own F1, under Benchmarks, scores the one likeliest set of intents, so it differs."
)
_R_SQUARED = ("buyer", "seller")
_CONTROLS = {
    "reader": {"reader-shuffled": "shuffled labels"},
    "latentqa": {"latentqa-other": "another dialogue's activations", "latentqa-none": "none"},
}

Scored = TypeVar("Scored", Scorecard, BenchmarkRun)


class _ScoresReport(Report[Scored]):
    def check(self) -> None:
        super().check()
        for number in layout.TITLES:
            layout.table(number, [self.result]).shown()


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


def of_scores(scores: Scores) -> Summary:
    """R² has four decimals and a percentage two, as in the papers' own records."""
    value: dict[str, object] = {}
    intervals, lines = {}, list(scores.notes)
    for name, found in scores.figures.items():
        places = 4 if name in _R_SQUARED else 2
        figure, low, high = (round(x, places) for x in (found.value, found.low, found.high))
        value[name], intervals[name] = figure, {"low": low, "high": high, "n": found.n}
        lines += [f"{name:22}{figure:>8} (95% interval {low} to {high}, n = {found.n})"]
    unparsed = ", ".join(f"{name} ({count})" for name, count in scores.unparsed.items())
    lines += [f"Missing or not parsed, and so wrong: {unparsed or 'nothing'}."]
    more = {"n": scores.n, "intervals": intervals, "unparsed": scores.unparsed}
    return {**value, **more, "notes": scores.notes}, lines


class ScorecardReport(_ScoresReport[Scorecard]):
    def summary(self) -> Summary:
        card = self.result
        own = self.estimates.query("method in ('reader', 'latentqa', 'steered')")
        value = {
            "id": card.id,
            **dict(zip(own["metric"], own["value"], strict=True)),
            "manifest": card.manifest,
            "figures": records(card.figures),
        }
        lines = [f"{card.manifest.command} ({card.id}), with 95% intervals"]
        lines += [THRESHOLDED] * ("intent_macro" in value)
        return value, lines + listed(table(card))

    @property
    def estimates(self) -> pd.DataFrame:
        return overall(self.result).query("versus == ''")[["metric", "method", *ESTIMATE]]

    def figures(self) -> dict[str, go.Figure]:
        card, methods = self.result, set(self.result.figures["method"])
        if "steered" in methods:
            return {on_dials(card): dial_rates(card)}
        if "paper" in methods:
            return {on_method(card, m): accuracy_by_layer(card, m) for m in compared_metrics(card)}
        return super().figures()


def metric_name(metric: str) -> str:
    kind, _, value = metric.partition(":")
    return METRICS.get(metric) or f"{'Asks for' if kind == 'desire' else 'Shows'} {value}"


def overall(card: Scorecard, metric: str | None = None) -> pd.DataFrame:
    """The figures that belong to no one layer."""
    rows = card.figures[card.figures["layer"].isna()]
    return rows if metric is None else rows[rows["metric"] == metric]


def compared_metrics(card: Scorecard) -> list[str]:
    return list(card.figures.loc[card.figures["versus"] != "", "metric"].unique())


def lookup(card: Scorecard, metric: str, method: str, versus: str = "") -> Estimate:
    rows = overall(card, metric)
    (row,) = rows[(rows["method"] == method) & (rows["versus"] == versus)].itertuples()
    return Estimate.in_row(row)


def best_baseline(card: Scorecard, metric: str) -> str:
    rows = overall(card, metric)
    return next(name for name in rows["versus"] if name and "-" not in name)


def in_units(metric: str, value: float, signed: bool = False) -> str:
    """R² and ratios as they are, and everything else in points."""
    is_plain = metric in _R_SQUARED or metric.endswith("perplexity")
    spec = f"{'+' if signed else ''}z.{2 if is_plain else 0}f"
    return format(value if is_plain else 100 * value, spec).replace("-", "−")


def with_interval(metric: str, found: Estimate, signed: bool = False) -> str:
    low, high = (in_units(metric, end) for end in (found.low, found.high))
    return f"{in_units(metric, found.value, signed)} ({low} to {high})"


def table(card: Scorecard) -> pd.DataFrame:
    """A row for each metric. Columns are the methods, and then their paired differences."""
    cells: dict[str, dict[str, str]] = {}
    for row in (
        overall(card).sort_values("versus", key=lambda v: v != "", kind="stable").itertuples()
    ):
        found, column = Estimate.in_row(row), METHOD_TITLES[row.method]
        if row.versus:
            other = row.versus.partition("-")[2] or "best baseline"
            column = f"{column} − {'plain' if row.versus == 'plain' else other}"
        own = cells.setdefault(metric_name(row.metric), {"n": str(row.n)})
        own[column] = with_interval(row.metric, found, signed=bool(row.versus))
    return pd.DataFrame.from_dict(cells, orient="index").fillna("")


def on_method(card: Scorecard, metric: str) -> str:
    """The probes or the decoder, beside its controls and the best baseline."""
    method, baseline = overall(card, metric)["method"].iloc[0], best_baseline(card, metric)
    own, gain = lookup(card, metric, method), lookup(card, metric, method, baseline)
    value = {
        m: in_units(metric, lookup(card, metric, m).value) for m in (*_CONTROLS[method], baseline)
    }
    controls = " and ".join(f"{value[name]} with {how}" for name, how in _CONTROLS[method].items())
    return (
        f"{metric_name(metric)}: the score is {with_interval(metric, own)} on {own.n} held-out "
        f"dialogues, against {controls}. It {gain.against(0)} the best baseline without "
        f"activations ({METHOD_TITLES[baseline]}, {value[baseline]}): the paired difference is "
        f"{with_interval(metric, gain, signed=True)}."
    )


def by_depth(decoded: Scorecard, probed: Scorecard | None) -> pd.DataFrame:
    """The paper's Table 1 for one task: its probe and LatentQA, at each of the decoder's layers."""
    layers = decoded.figures["layer"].dropna().unique()
    rows = pd.concat([card.figures for card in (probed, decoded) if card])
    rows = rows[rows["layer"].isin(layers) & rows["method"].isin(["paper", "latentqa"])]
    cells: dict[str, dict[str, str]] = {}
    for row in rows.sort_values("layer", kind="stable").itertuples():
        own = cells.setdefault(f"Layer {row.layer}, {METHOD_TITLES[row.method]}", {"n": str(row.n)})
        own[metric_name(row.metric)] = with_interval(row.metric, Estimate.in_row(row))
    return pd.DataFrame.from_dict(cells, orient="index")


def on_dials(card: Scorecard) -> str:
    asks = {v: lookup(card, "desires", v) for v in ("steered", "plain", "random", "prompted")}
    steered = asks.pop("steered")
    plain, random, prompted = (percent(found.value) for found in asks.values())
    rise = with_interval("intents", lookup(card, "intents", "steered", "plain"), signed=True)
    return (
        f"At strength {card.manifest.strength:g}, the agent asks for the dialled item in {steered} "
        f"of its first replies, against {plain} plain, {random} with a random direction and "
        f"{prompted} with prompting, which the agent was never trained to follow. An intent dial "
        f"changes its intent's rate by {rise} points."
    )


def accuracy_by_layer(card: Scorecard, metric: str) -> go.Figure:
    """The paper's probe and its control at each layer, under our probes and the best baseline."""
    figures, figure = card.figures, go.Figure()
    rows = figures[(figures["metric"] == metric) & figures["layer"].notna()]
    spec = ".2f" if metric in _R_SQUARED else ".0%"
    ends = [0, card.manifest.model.n_layers - 1]
    for method, colour, dash in (
        ("reader", MAIN, "solid"),
        (best_baseline(card, metric), CONTROL, "longdash"),
    ):
        found = figures[(figures["metric"] == metric) & (figures["method"] == method)].iloc[[0, 0]]
        figure.add_trace(band(np.array(ends), found, colour))
        line = {"color": colour, "dash": dash, "width": 3}
        text = described(found, spec)
        figure.add_scatter(
            x=ends,
            y=found["value"],
            name=METHOD_TITLES[method],
            mode="lines",
            line=line,
            hovertext=text,
            hoverinfo="text",
        )
    for method, colour, dash in (("paper", OTHER, "solid"), ("paper-shuffled", CONTROL, "dot")):
        own = rows[rows["method"] == method]
        if method == "paper":
            figure.add_trace(band(own["layer"], own, colour))
        figure.add_scatter(
            x=own["layer"],
            y=own["value"],
            name=METHOD_TITLES[method],
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            hovertext=described(own, spec),
            hoverinfo="x+text",
        )
    figure.update_xaxes(title="Layer")
    figure.update_yaxes(
        title=metric_name(metric), tickformat=spec, range=[-0.3 if spec == ".2f" else 0, 1.02]
    )
    return finish(figure, 380)


def dial_rates(card: Scorecard) -> go.Figure:
    """How often each dial does its job, beside the plain agent and both controls."""
    dials = [metric for metric in card.figures["metric"].unique() if ":" in metric]
    patterns = {"steered": "", "plain": "", "random": "x", "prompted": "/"}
    figure = go.Figure()
    for voice, pattern in patterns.items():
        rates = [lookup(card, dial, voice) for dial in dials]
        figure.add_bar(
            x=[metric_name(dial).split()[-1] for dial in dials],
            y=[rate.value for rate in rates],
            name=METHOD_TITLES[voice],
            marker={"color": MAIN if voice == "steered" else CONTROL, "pattern_shape": pattern},
            error_y=error_bars(pd.DataFrame(map(vars, rates))),
            hovertext=[str(rate) for rate in rates],
            hoverinfo="name+text",
        )
    figure.update_yaxes(title="Replies that show it", tickformat=".0%", range=[0, 1.02])
    return finish(figure, 400)
