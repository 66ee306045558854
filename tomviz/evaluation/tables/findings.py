"""A table's findings and its ladder. A gain is claimed only where its interval excludes zero."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from operator import attrgetter
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from tomviz.core import style
from tomviz.evaluation.marks import BASELINE, scores_of
from tomviz.evaluation.metrics import CONTROL, MAIN
from tomviz.evaluation.result import NO_MODEL, BenchmarkRun
from tomviz.evaluation.tables.entries import OURS, PAPER, Entry
from tomviz.evaluation.tables.layout import Table, bracketed, printed

_HEADLINE = attrgetter("headline")
_UNSCORED = "No model has been scored here yet"
_NUDGE = 0.025  # between lines, so that their intervals don't hide each other
_TICK_LETTERS = 8  # to a line, so that four steps fit side by side on a phone


def best_of_ours(entries: Sequence[Entry]) -> Entry | None:
    """Of those that use a model. A larger test comes first, since a small one can be lucky."""
    own = [e for e in entries if e.source == OURS and e.model != NO_MODEL and not e.is_control]
    return max(own, key=lambda entry: (entry.n, entry.headline), default=None)


def on_table(table: Table) -> list[str]:
    return [_on_task(table.entries(task)) for task in table.tasks if task.headline]


def on_ladder(entries: Sequence[Entry]) -> str:
    if not (own := best_of_ours(entries)):
        return f"{_UNSCORED}."
    single, whole, torn = (own.value(metric) for metric in ("single", "all", "contradictions"))
    return (
        f"{own.name} gets {single:.0f}% of single questions right, and {whole:.0f}% of whole "
        f"items. It contradicts itself in {torn:.0f}% of them."
    )


def by_round(run: BenchmarkRun) -> pd.DataFrame:
    """ALL, and its paired difference from the words alone, in all rounds and in each."""
    rows = {}
    for group in (name for name in run.figures["group"].unique() if name != CONTROL):
        own, gain = scores_of(run, group)["all"], scores_of(run, group, BASELINE)
        rows["Overall" if group == MAIN else group.capitalize()] = {
            "n": str(own.n),
            "ALL": bracketed(own),
            **({"Gain over words alone": bracketed(gain["all"], "+")} if gain else {}),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _on_task(entries: Sequence[Entry]) -> str:
    task, own = entries[0].task, best_of_ours(entries)
    metric, plain = task.headline, [entry for entry in entries if entry.model == NO_MODEL]
    ours = f"our best is {printed(own, metric)}, by {own.name}" if own else _UNSCORED.lower()
    sentences = [f"{task.title}, {task.columns.get(metric, 'ALL')}: {ours}."]
    if theirs := max((e for e in entries if e.source == PAPER), key=_HEADLINE, default=None):
        sentences += [f"The paper's best is {printed(theirs, metric)}, by {theirs.name}."]
        sentences += ["They aren't like for like: see the notes."] if own and own.notes else []
    result = own and own.origin and own.origin.result
    if isinstance(result, BenchmarkRun) and (gain := scores_of(result, MAIN, BASELINE).get(metric)):
        sentences += [
            f"Ours {gain.against(0)} the words alone, with no model: the paired difference is "
            f"{bracketed(gain, '+')}."
        ]
    elif plain:
        sentences += [f"With no model, the best is {printed(max(plain, key=_HEADLINE), metric)}."]
    return " ".join(sentences)


def ladder(entries: Sequence[Entry]) -> go.Figure:
    """Our rows as lines, with the baselines in grey, and the published ALL scores as marks."""
    steps, figure = entries[0].task.ladder, go.Figure()
    own = [entry for entry in entries if entry.source == OURS and not entry.is_control]
    hues, dashes = cycle(style.SERIES), cycle(("dash", "dot"))
    for place, entry in enumerate(own):
        rows = pd.DataFrame(vars(entry.scores[metric]) for metric in steps)
        is_plain = entry.model == NO_MODEL
        figure.add_scatter(
            x=rows.index + _NUDGE * (place - len(own) / 2),
            y=rows["value"],
            error_y=style.error_bars(rows),
            name=escape(entry.name),
            mode="lines+markers",
            line={"color": style.CONTROL, "dash": next(dashes)}
            if is_plain
            else {"color": next(hues)},
            hovertext=[f"{escape(entry.name)}<br>{text}" for text in style.described(rows, ".1f")],
            hoverinfo="text",
        )
    theirs = [entry for entry in entries if entry.source != OURS]
    figure.add_scatter(
        x=[list(steps).index("all") + 0.2] * len(theirs),
        y=[entry.value("all") for entry in theirs],
        name="Published",
        mode="markers+text",
        text=[entry.model if entry.method == "Human" else "" for entry in theirs],
        textposition="top center",
        marker={"color": style.CONTROL, "symbol": "diamond-open", "size": 9},
        hovertext=[f"{entry.name}<br>{entry.value('all')}" for entry in theirs],
        hoverinfo="text",
    )
    names = ["<br>".join(wrap(name, _TICK_LETTERS)) for name in steps.values()]
    ticks = {"tickvals": list(range(len(steps))), "ticktext": names, "tickangle": 0}
    figure.update_xaxes(**ticks, range=[-0.3, len(steps) - 0.4], zeroline=False)
    figure.update_yaxes(title="Right (%)", range=[-2, 102])
    return style.finish(figure, 520).update_layout(hovermode="closest", legend_maxheight=0.45)
