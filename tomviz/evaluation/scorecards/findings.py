"""A scorecard in words and as a table. A gain is claimed only where its interval excludes zero."""

import pandas as pd

from tomviz.core.intervals import Estimate, percent
from tomviz.evaluation.result import Scorecard
from tomviz.negotiation.latentqa.result import DecoderManifest
from tomviz.negotiation.probes.intents import THRESHOLD

METHODS = {
    "reader": "Our probes",
    "reader-shuffled": "Our probes, shuffled labels",
    "paper": "Paper's probe",
    "paper-shuffled": "Paper's probe, shuffled labels",
    "latentqa": "LatentQA",
    "latentqa-other": "LatentQA, another dialogue's activations",
    "latentqa-none": "LatentQA, no activations",
    "majority": "Commonest label",
    "mentions": "Counting mentions",
    "words": "TF-IDF",
    "category": "Category's mean",
    "median": "Median price said",
    "plain": "Plain",
    "steered": "Dials",
    "random": "Random direction",
    "prompted": "Prompting",
}
METRICS = {
    "both": "Both speakers' orders",
    "user": "First speaker's order",
    "assistant": "Second speaker's order",
    "top_item": "A speaker's top item",
    "top_item_reworded": "Top item, asked in new words",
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
    "own F1, on the Benchmarks page, scores the one likeliest set of intents, so it differs."
)
_CONTROLS = {
    "reader": {"reader-shuffled": "shuffled labels"},
    "latentqa": {"latentqa-other": "another dialogue's activations", "latentqa-none": "none"},
}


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
    is_plain = metric in ("buyer", "seller") or metric.endswith("perplexity")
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
        found, column = Estimate.in_row(row), METHODS[row.method]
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
        f"activations ({METHODS[baseline]}, {value[baseline]}): the paired difference is "
        f"{with_interval(metric, gain, signed=True)}."
    )


def on_budget(decoder: DecoderManifest) -> str:
    schedule = decoder.schedule
    reads = "is a light one" if decoder.light else "reads every layer shown"
    return (
        f"One decoder of rank {schedule.rank} {reads}. It trained for "
        f"{schedule.steps:,} steps of one dialogue each."
    )


def by_depth(decoded: Scorecard, probed: Scorecard | None) -> pd.DataFrame:
    """The paper's Table 1 for one task: its probe and LatentQA, at each of the decoder's layers."""
    layers = decoded.figures["layer"].dropna().unique()
    rows = pd.concat([card.figures for card in (probed, decoded) if card])
    rows = rows[rows["layer"].isin(layers) & rows["method"].isin(["paper", "latentqa"])]
    cells: dict[str, dict[str, str]] = {}
    for row in rows.sort_values("layer", kind="stable").itertuples():
        own = cells.setdefault(f"Layer {row.layer}, {METHODS[row.method]}", {"n": str(row.n)})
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
