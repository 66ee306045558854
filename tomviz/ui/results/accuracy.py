"""Every model's accuracy on a test of the user's choice, beside the rules'."""

import pandas as pd
import streamlit as st

from tomviz.belief.accuracy.comparison import TESTS, rule_scores, runs_on, scores
from tomviz.belief.accuracy.report import RULES_EXPLAINED, accuracy_bars, by_condition
from tomviz.belief.accuracy.result import AS_TOLD, Accuracy
from tomviz.belief.stories.sources import source_name
from tomviz.belief.study import findings
from tomviz.core.intervals import briefly, percent
from tomviz.ui import files, header, library, selection, view
from tomviz.ui.hosting import is_public
from tomviz.ui.plots import kept, plot
from tomviz.ui.selection import Selection
from tomviz.ui.text import finding

_COLUMNS = {
    "false_belief": "Missed the event",
    "true_belief": "Noticed it",
    "both": "Both",
    "as_told": "Stories with one ending",
}


def show() -> None:
    _by_kind()
    st.subheader("How often is the chosen model right?", anchor=False)
    header.pick_stories(width=320)
    if study := (now := selection.current()).study:
        finding(findings.on_answers(study), findings.on_readout(study))
    _accuracy_table(now)


def _by_kind() -> None:
    """It reads stored results alone, so it needs no dataset."""
    results = library.every(Accuracy)
    runs = {source: own for source in TESTS if (own := tuple(runs_on(source, results)))}
    if not runs:
        return
    st.subheader("Which models answer rightly?", anchor=False)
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


def _accuracy_table(now: Selection) -> None:
    """Accuracy in each condition, where it has been measured for these stories and this model."""
    source = now.collection.source
    found = library.ranked(Accuracy, now.model.name, lambda one: one.source == source)
    if not found:
        if not is_public():
            view.button("Measure its accuracy on these stories", "results", part="run")
        return
    rows = {
        condition.replace("-", " ").capitalize(): {
            _COLUMNS[name]: str(r) for name, r in own.items()
        }
        for condition, own in by_condition(found[0]).items()
    }
    files.table(pd.DataFrame(rows).T.fillna("unreadable").rename_axis("Condition"), "accuracy")
    if found[0].rules and len(found[0].answered):
        plot(kept(accuracy_bars, found[0]), "accuracy")
        st.caption(RULES_EXPLAINED)
    if len(rows) == 1:
        return
    st.caption(
        "Backward belief shows what the character does instead of what they saw. In a control the "
        "event is irrelevant, so both endings have the same answer."
    )
