"""HTML for a benchmark's item. Every piece of text is escaped."""

from html import escape

from tomviz.data.fantom import turns_in
from tomviz.evaluation.items import Audience, Item, Line
from tomviz.ui.negotiation.markup import bubble, fact, strong, tags

_VERDICTS = {True: "✓ Right", False: "✗ Wrong", None: "Scored by nearness"}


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
