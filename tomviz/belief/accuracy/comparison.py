"""Every model's accuracy on one of the named tests, by kind and beside the rules."""

from collections.abc import Iterable, Sequence

from tomviz.belief.accuracy.report import overall, rates
from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.stories.published import PUBLISHED
from tomviz.belief.stories.story import Condition
from tomviz.core.intervals import Estimate
from tomviz.store.catalogue import ranked
from tomviz.store.result import Result

TESTS = {
    "shortcuts": ("kind",),
    "prose": ("kind",),
    "tomi": ("question_type",),
    "hi-tom": ("orders", "order", "deception"),
    "tombench": ("kind",),
    "bigtom": ("condition",),
}
"""The sets that models are compared on, and the columns that tell their kinds apart."""

ALL = "All"


def runs_on(source: str, results: Iterable[Result]) -> list[Accuracy]:
    """Each model's fullest run, the smallest model first."""
    best: dict[str, Accuracy] = {}
    for one in ranked(Accuracy, among=results, where=lambda one: one.source == source):
        best.setdefault(one.manifest.model.name, one)
    return sorted(
        best.values(), key=lambda one: (one.manifest.model.width, one.manifest.model.name)
    )


def scores(run: Accuracy, rule: str | None = None) -> dict[str, Estimate]:
    """The model's or a rule's, over all the stories of a set with one condition, and by kind."""
    columns, found = TESTS[run.source], {}
    if columns != ("condition",):
        found[ALL] = overall(rates(run, rule=rule))[Condition.FORWARD_BELIEF]
    for column in columns:
        kinds = overall(rates(run, [column], rule))
        for kind in sorted(kinds) if run.source in PUBLISHED else kinds:
            found[f"{column} {kind}" if columns[1:] else kind] = kinds[kind]
    return found


def rule_scores(runs: Sequence[Accuracy]) -> dict[str, dict[str, Estimate]]:
    """By the rule's title, on the items of the fullest run that has any."""
    run = max(runs, key=lambda one: (bool(one.rules), one.extent))
    return {f"Rule: {rule}": scores(run, rule) for rule in run.rules}
