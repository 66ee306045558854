"""From a benchmark's responses to their stored form, and from that to items and figures.

A response is stored without the dataset's text, which models often repeat word for word.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher

import pandas as pd

from tomviz.core.intervals import Estimate, net_rate
from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import MAIN, Item, Scores, in_percent, pooled, share
from tomviz.evaluation.result import BenchmarkRun
from tomviz.evaluation.task import Benchmark, Case, Embed, Response

BASELINE = "words"

_SHORTEST_QUOTE = 30  # characters

Groups = Mapping[str, Sequence[Item]]


def stored(task: Benchmark, case: Case, given: Sequence[Response], embed: Embed) -> pd.DataFrame:
    """The embedder's verdicts are kept with the words, so that browsing needs no model."""
    if len(given) != len(case.prompts):
        raise TomvizError(f"The method gave {len(given)} answers to {len(case.prompts)} prompts.")
    responses = {prompt.id: one for prompt, one in zip(case.prompts, given, strict=True)}
    nearer, text = task.nearer(case, responses, embed), case.text
    rows = [
        (name, without_quotes(r.answer, text), without_quotes(r.reasoning, text), name in nearer)
        for name, r in responses.items()
    ]
    return pd.DataFrame(rows, columns=["id", "answer", "reasoning", "nearer"])


def marked(task: Benchmark, cases: Sequence[Case], table: pd.DataFrame) -> Groups:
    """The items of stored responses, with the main group first."""
    texts = {prompt.id: case.text for case in cases for prompt in case.prompts}
    responses = {}
    for row in table[table["id"].isin(texts)].itertuples():
        answer, reasoning = (with_quotes(own, texts[row.id]) for own in (row.answer, row.reasoning))
        responses[row.id] = Response(answer, reasoning, row.nearer)
    items = [item for case in cases for item in task.mark(case, responses)]
    groups = sorted({item.group for item in items}, key=lambda group: (group != MAIN, group))
    return {group: [item for item in items if item.group == group] for group in groups}


def without_quotes(text: str, source: str) -> str:
    """JSON: a list of the text's own pieces, and of [start, stop] for each quote of `source`."""
    matcher = SequenceMatcher(None, text, source, autojunk=False)

    def pieces(start: int, stop: int) -> list[object]:
        at, origin, size = matcher.find_longest_match(start, stop)
        if size < _SHORTEST_QUOTE:
            return [text[start:stop]] if start < stop else []
        return [*pieces(start, at), [origin, origin + size], *pieces(at + size, stop)]

    return json.dumps(pieces(0, len(text)))


def with_quotes(stored: str, source: str) -> str:
    return "".join(p if isinstance(p, str) else source[slice(*p)] for p in json.loads(stored))


def figures_of(task: Benchmark, own: Groups, baseline: Groups | None) -> pd.DataFrame:
    """In percent. A row with `versus` is the paired difference from that baseline."""
    rows = []
    for group, items in own.items():
        scores = Scores.of(items).figures
        if task.ladder:
            scores["single"] = _mean(
                (i, bool(q.right)) for i in items for q in i.lines_in("single")
            )
            scores |= {step: _passing(items, step) for step in task.ladder if step not in scores}
            scores["contradictions"] = _mean((item, item.contradicts_itself) for item in items)
        rows += [(group, metric, "", found) for metric, found in scores.items()]
        for name, some in {group: items, **_subgroups(items)}.items():
            if name != group or "all" not in scores:
                rows.append((name, "all", "", _passing(some, "all")))
            if baseline:
                rows.append((name, "all", BASELINE, _gain(some, baseline[group])))
    return pd.DataFrame(
        {"group": group, "metric": metric, "versus": versus, **vars(found)}
        for group, metric, versus, found in rows
    )


def scores_of(run: BenchmarkRun, group: str = MAIN, versus: str = "") -> dict[str, Estimate]:
    rows = run.figures[(run.figures["group"] == group) & (run.figures["versus"] == versus)]
    return {row.metric: Estimate.in_row(row) for row in rows.itertuples()}


def _mean(outcomes: Iterable[tuple[Item, float]]) -> Estimate:
    return pooled([(str(item.conversation), share(outcome)) for item, outcome in outcomes])


def _passing(items: Sequence[Item], metric: str) -> Estimate:
    return _mean((item, item.passes(metric)) for item in items)


def _gain(items: Sequence[Item], others: Sequence[Item]) -> Estimate:
    theirs = {item.id: item.passes("all") for item in others}
    gains = [item.passes("all") - theirs[item.id] for item in items]
    each = pd.Series(gains).groupby([str(item.conversation) for item in items]).sum()
    if len(set(gains)) == 1 or not each.any():  # resampling would claim certainty
        return in_percent(net_rate(gains))
    return _mean(zip(items, gains, strict=True))


def _subgroups(items: Sequence[Item]) -> Groups:
    found = defaultdict(list)
    for item in (item for item in items if item.subgroup):
        found[item.subgroup].append(item)
    return found
