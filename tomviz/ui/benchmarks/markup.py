"""HTML for a table of scores, and for one of its items. Every piece of text is escaped."""

import math
from html import escape
from urllib.parse import urlencode

from tomviz.core.intervals import Estimate
from tomviz.evaluation.metrics import Audience, Item, Line
from tomviz.evaluation.tables.entries import OURS
from tomviz.evaluation.tables.layout import Table
from tomviz.evaluation.tasks.fantom_sets import turns_in
from tomviz.ui.negotiation.markup import bubble, fact, strong, tags

_VERDICTS = {True: "✓ Right", False: "✗ Wrong", None: "Scored by nearness"}


def scores(table: Table, order: str | None) -> str:
    """The best at the heading `order` first. On a phone, each row becomes a card."""

    def score(row: int) -> float:
        cell = table.cell(row, order or "")
        found = cell[0].scores[cell[1]] if cell else -math.inf
        return found.value if isinstance(found, Estimate) else found

    shown = table.shown().to_dict("records")
    headings = "".join(f"<th>{escape(heading)}</th>" for heading in table.columns)
    rows = []
    for number in sorted(range(len(shown)), key=score, reverse=True):
        row = {name: escape(text) for name, text in shown[number].items()}
        about = f"{row['Source']}, n = {row['n']}" + f", notes {row['Notes']}" * bool(row["Notes"])
        cells = (_score(table, number, heading, row[heading]) for heading in table.columns)
        rows.append(
            f'<tr class="{"tv-ours" * (row["Source"] == OURS)}"><th>{row["Model"]} · '
            f"{row['Method']}<small>{about}</small></th>{''.join(cells)}</tr>"
        )
    head = f"<thead><tr><th></th>{headings}</tr></thead>"
    return f'<table class="tv-table tv-scores">{head}<tbody>{"".join(rows)}</tbody></table>'


def _score(table: Table, row: int, heading: str, printed: str) -> str:
    value, _, interval = printed.partition(" ")
    cell = table.cell(row, heading)
    if cell and cell[0].origin and cell[0].origin.has_items:
        choices = escape(urlencode({"entry": cell[0].name, "score": heading, "item": ""}))
        value = f'<button data-choices="{choices}">{value}</button>'
    label = f' data-label="{escape(heading)}"' * bool(cell)
    return f"<td{label}>{value}<small>{interval}</small></td>"


def context(item: Item) -> str:
    if item.audience:
        return _with_audience(item.context, item.audience)
    return f'<div class="tv-script">{escape(item.context)}</div>'


def answers(item: Item, metric: str) -> str:
    """Those that count in `metric` come first, and the rest are faint."""
    lines = sorted(item.lines, key=lambda line: metric not in line.metrics)
    shown = [_line(line, metric in line.metrics) for line in lines]
    shown += [_folded("Its reasoning", item.reasoning), _folded("Its whole answer", item.response)]
    return "".join(shown)


def _with_audience(script: str, audience: Audience) -> str:
    leaver = audience.leaver
    known = tags("Heard it:", audience.heard) + tags("Missed it:", audience.missed or ["nobody"])
    turns = (
        bubble(f"{who} · {leaver} is away", text, "tv-reply tv-away")
        if number in audience.away
        else bubble(who, text, "tv-reply")
        for number, (who, text) in enumerate(turns_in(script))
    )
    inferred = f"Dashed turns are {leaver}'s longest silence, taken as their time away."
    return (
        f'<div class="tv-stack">{known}{_folded(f"What {leaver} missed", audience.summary)}'
        f"{fact(inferred, '')}{''.join(turns)}</div>"
    )


def _line(line: Line, counts: bool) -> str:
    style = "tv-line" + " tv-faint" * (not counts) + " tv-clash" * bool(line.clashes)
    truth = "" if line.right else fact("The right answer", escape(line.truth))
    clashes = "".join(f'<div class="tv-note">{strong(f"⚠ {text}")}</div>' for text in line.clashes)
    return (
        f'<div class="{style}"><div class="tv-answer"><span class="tv-script">{escape(line.asked)}'
        f"</span>{strong(_VERDICTS[line.right])}</div>"
        f'<div class="tv-facts">{fact("It said", escape(line.said))}{truth}</div>'
        f"{clashes}{_folded('Its reasoning', line.reasoning)}</div>"
    )


def _folded(title: str, text: str) -> str:
    body = f'<summary>{escape(title)}</summary><div class="tv-script">{escape(text)}</div>'
    return f'<details class="tv-note">{body}</details>' if text else ""
