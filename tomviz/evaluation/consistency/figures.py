"""An attempt's scores, with those that show how its accuracy falls from one question to ALL."""

from collections.abc import Mapping, Sequence

import pandas as pd

from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, Method
from tomviz.evaluation.consistency.items import Item, behind
from tomviz.evaluation.consistency.marking import MAIN, Marked
from tomviz.evaluation.scoring.sheet import average, in_percent
from tomviz.intervals import Estimate, net_rate

_LAST_ROUND_APART = 6


def figures_of(own: Mapping[str, Marked], baseline: Mapping[str, Marked] | None) -> pd.DataFrame:
    """In percent. A row with `versus` is the paired difference from that baseline."""
    rows = []
    for group, marked in own.items():
        singles = (
            (i.conversation, bool(q.right)) for i in marked.items for q in i.lines_in("single")
        )
        scores = {**marked.sheet.figures, "single": average(singles)}
        if behind(marked.items, "states"):
            scores["states"] = _passing(marked.items, "states")
        scores["contradictions"] = average(
            (item.conversation, item.contradicts_itself) for item in marked.items
        )
        rows += [(group, metric, "", found) for metric, found in scores.items()]
        parts = {group: marked.items, **(_by_round(marked.items) if group == MAIN else {})}
        for name, items in parts.items():
            if name != group:
                rows.append((name, "all", "", _passing(items, "all")))
            if baseline:
                rows.append((name, "all", str(Method.WORDS), _gain(items, baseline[group].items)))
    return pd.DataFrame(
        {"group": group, "metric": metric, "versus": versus, **vars(found)}
        for group, metric, versus, found in rows
    )


def scores_of(attempt: BenchmarkRun, group: str = MAIN, versus: str = "") -> dict[str, Estimate]:
    rows = attempt.figures[
        (attempt.figures["group"] == group) & (attempt.figures["versus"] == versus)
    ]
    return {row.metric: Estimate(row.value, row.low, row.high, row.n) for row in rows.itertuples()}


def _passing(items: Sequence[Item], metric: str) -> Estimate:
    return average((item.conversation, item.passes(metric)) for item in items)


def _gain(items: Sequence[Item], others: Sequence[Item]) -> Estimate:
    theirs = {item.id: item.passes("all") for item in others}
    gains = [(item.conversation, item.passes("all") - theirs[item.id]) for item in items]
    if len({gain for _, gain in gains}) == 1:  # resampling would claim certainty
        return in_percent(net_rate([gain for _, gain in gains]))
    return average(gains)


def _by_round(items: Sequence[Item]) -> dict[str, list[Item]]:
    """NegotiationToM's ids end in the round's number. The few late rounds are pooled."""
    groups: dict[str, list[Item]] = {}
    for item in (item for item in items if not item.room):
        number = int(item.id.rpartition("/")[2]) + 1
        name = f"round {number}" if number < _LAST_ROUND_APART else f"round {_LAST_ROUND_APART} on"
        groups.setdefault(name, []).append(item)
    return groups
