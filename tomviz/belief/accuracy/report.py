"""How often an accuracy run's items are right, in groups, and how two runs differ."""

from collections.abc import Callable, Sequence

import pandas as pd
import plotly.graph_objects as go

from tomviz.belief.accuracy.result import AS_TOLD, ITEM, Accuracy
from tomviz.belief.result import BOTH, StoryReport, Version
from tomviz.belief.stories.story import Condition
from tomviz.core import style
from tomviz.core.intervals import Estimate, net_rate, percent, rate
from tomviz.errors import TomvizError
from tomviz.store.report import Summary, estimates_of, records

RULES_EXPLAINED = (
    "The rules use no model. They pick the answer that the story mentions first, the one that it "
    "mentions last, and the first if it holds a negation but otherwise the last."
)

_MOST_BARS = 30
_SYMBOLS = ("triangle-left-open", "triangle-right-open", "x-thin-open")
_VERSIONS = (Version.FALSE_BELIEF.value, Version.TRUE_BELIEF.value, BOTH, AS_TOLD)


def rates(accuracy: Accuracy, by: Sequence[str] = (), rule: str | None = None) -> pd.DataFrame:
    """A row for each group and version, with the estimate of the model or else of a rule.

    By default, a group is a condition.
    """
    return _estimates(_outcomes(accuracy, rule), _checked(accuracy, by), rate)


def rule_rates(accuracy: Accuracy, by: Sequence[str] = ()) -> dict[str, pd.DataFrame]:
    """Each rule's `rates`, on the items that the model answered, so with the same rows."""
    return {rule: rates(accuracy, by, rule) for rule in accuracy.rules}


def overall(rates: pd.DataFrame) -> dict[str, Estimate]:
    """By group: both endings right, or the only ending where stories have one."""
    rows, found = rates[rates["version"].isin([BOTH, AS_TOLD])], {}
    is_mixed = rows["version"].nunique() > 1
    for row in rows.itertuples(index=False):
        group = ", ".join(row[: rows.columns.get_loc("version")])
        found[group + " (one ending)" * (is_mixed and row.version == AS_TOLD)] = Estimate.in_row(
            row
        )
    return found


def leads(first: Accuracy, second: Accuracy, by: Sequence[str] = ()) -> pd.DataFrame:
    """The second's paired lead over the first, on the items that both answered."""
    one, other = first.manifest, second.manifest
    if one.source != other.source and one.checksum != other.checksum:
        raise TomvizError(f"{first.id} and {second.id} are of different stories.")
    theirs = _outcomes(second).set_index(ITEM)["right"].rename("theirs")
    paired = _outcomes(first).join(theirs, ITEM, "inner")
    paired["right"] = paired["theirs"].astype(int) - paired["right"].astype(int)
    return _estimates(paired, _checked(first, by), net_rate)


def by_condition(accuracy: Accuracy) -> dict[Condition, dict[str, Estimate]]:
    """Each version's accuracy. A condition in which nothing could be read has none."""
    found: dict[Condition, dict[str, Estimate]] = {
        Condition(name): {} for name in accuracy.items["condition"].unique()
    }
    for row in rates(accuracy).itertuples():
        found[Condition(row.condition)][row.version] = Estimate.in_row(row)
    return found


def accuracy_bars(accuracy: Accuracy, by: Sequence[str] = ()) -> go.Figure:
    """A bar for the model's `overall` rate in each group, and a mark for each rule's."""
    table = rates(accuracy, by)
    if not (groups := overall(table)):
        raise TomvizError("None of these stories could be read, so there is nothing to draw.")
    is_paired = BOTH in set(table["version"])
    title = "Both endings right" if is_paired else "Right"
    figure = style.rate_bars(((*bar, style.MAIN) for bar in groups.items()), title)
    figure.update_traces(showlegend=False)
    for (rule, own), symbol in zip(rule_rates(accuracy, by).items(), _SYMBOLS, strict=False):
        figure.add_scatter(
            x=[estimate.value for estimate in overall(own).values()],
            y=figure.data[0].y,
            name=f"Rule: {rule}",
            mode="markers",
            marker={"symbol": symbol, "size": 11, "color": style.CHOSEN, "line": {"width": 2}},
            cliponaxis=False,
            hovertemplate="%{x:.0%}",
        )
    if accuracy.rules:
        legend = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"}
        figure.update_layout(showlegend=True, legend=legend, height=figure.layout.height + 30)
    return with_guessing(figure) if is_paired else figure


def with_guessing(figure: go.Figure) -> go.Figure:
    """A line at the share of two-answer stories in which guessing gets both endings right."""
    line = {"color": style.CONTROL, "dash": "dot"}
    return figure.add_vline(0.25, line=line, annotation_text="guessing", annotation_position="top")


class AccuracyReport(StoryReport[Accuracy]):
    def summary(self, by: Sequence[str] = ()) -> Summary:
        accuracy, manifest, table = self.result, self.result.manifest, rates(self.result, by)
        lines = [f"{manifest.command} ({manifest.readout} readout)"]
        rules = rule_rates(accuracy, by)
        lines += [RULES_EXPLAINED] if rules else []
        for group, rows in table.groupby(_checked(accuracy, by), sort=False):
            lines.append(", ".join(name or "(blank)" for name in group))
            for row in rows.itertuples():
                beside = [f"{n} {percent(own['value'][row.Index]):>4}" for n, own in rules.items()]
                line = f"  {row.version:14}{Estimate.in_row(row)!s:45}{'  '.join(beside)}"
                lines.append(line.rstrip())
        value = {"id": accuracy.id, "manifest": manifest, "conditions": by_condition(accuracy)}
        value |= {"groups": records(table), "rules": {n: records(own) for n, own in rules.items()}}
        return value, lines

    @property
    def estimates(self) -> pd.DataFrame:
        return rates(self.result)

    def figures(self) -> dict[str, go.Figure]:
        """One for the conditions, and one for each of the user's columns that has few values."""
        items = self.result.answered
        few = (name for name in self.result.groupings if 0 < items[name].nunique() <= _MOST_BARS)
        return {f"Accuracy by {name}": accuracy_bars(self.result, [name]) for name in few}


def _outcomes(accuracy: Accuracy, rule: str | None = None) -> pd.DataFrame:
    """The answered items, with one more for both endings of each story that has two."""
    items = accuracy.answered
    items = items.assign(right=items[accuracy.rules[rule]]) if rule else items
    stories = items[items["version"] != AS_TOLD].groupby(ITEM[:2], sort=False)
    both = stories.head(1).assign(version=BOTH, right=stories["right"].transform("all"))
    return pd.concat([items, both], ignore_index=True)


def _checked(accuracy: Accuracy, by: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in accuracy.groupings}
    if unknown := [name for name in by if name.lower() not in known]:
        names = ", ".join(accuracy.groupings)
        raise TomvizError(f"These stories have no column {unknown[0]!r}. They have: {names}.")
    return list(dict.fromkeys(known[name.lower()] for name in by)) or ["condition"]


def _estimates(
    outcomes: pd.DataFrame, by: list[str], estimate: Callable[[pd.Series], Estimate]
) -> pd.DataFrame:
    named = {
        (*group, version): estimate(own)
        for group, items in outcomes.groupby(by, sort=False)
        for version in _VERSIONS
        if len(own := items.loc[items["version"] == version, "right"])
    }
    return estimates_of(named, *by, "version")
