"""Every model's accuracy on a test of the user's choice, beside the rules'."""

import pandas as pd
import streamlit as st

from tomviz.belief.accuracy.comparison import TESTS, rule_scores, runs_on, scores
from tomviz.belief.accuracy.report import RULES_EXPLAINED
from tomviz.belief.accuracy.result import AS_TOLD, Accuracy
from tomviz.belief.stories.sources import source_name
from tomviz.core.intervals import briefly, percent
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept


def by_kind() -> None:
    """It reads stored results alone, so it needs no dataset."""
    results = library.every(Accuracy)
    runs = {source: own for source in TESTS if (own := tuple(runs_on(source, results)))}
    if not runs:
        return
    st.subheader("Which of them answers rightly?", anchor=False)
    chosen = runs[view.tab("Test", "test", {source: source_name(source) for source in runs})]
    files.small_table(kept(_table, chosen), "accuracy")
    has_one_ending = AS_TOLD in set(chosen[0].items["version"])
    counted = "Questions answered rightly" if has_one_ending else "Stories with both endings right"
    rules = RULES_EXPLAINED if any(one.rules for one in chosen) else "These runs lack the rules."
    st.caption(f"{counted}, with 95% intervals. {rules}")


def _table(runs: tuple[Accuracy, ...]) -> pd.DataFrame:
    columns = {_title(run): {k: briefly(own) for k, own in scores(run).items()} for run in runs}
    for title, by_kind in rule_scores(runs).items():
        columns[title] = {kind: percent(own.value) for kind, own in by_kind.items()}
    kinds = max(map(list, columns.values()), key=len)
    return pd.DataFrame(columns, kinds).fillna("not run").rename_axis("Kind").reset_index()


def _title(run: Accuracy) -> str:
    readout = "" if run.manifest.readout == "answers" else f", {run.manifest.readout} readout"
    return f"{run.manifest.model.short_name} (n = {run.answered['story'].nunique()}{readout})"
