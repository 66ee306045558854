"""HTML for turns and mental states. Every piece of text is escaped here, whoever wrote it."""

from collections.abc import Iterable
from html import escape

from tomviz.charts.style import item_colours
from tomviz.scenarios.scenario import Ranking, Scenario

UNREVEALED = '<span class="tv-item tv-unknown">not revealed yet</span>'


def bubble(who: str, text: str, style: str = "", notes: Iterable[str] = ()) -> str:
    """`notes` is markup from this module, shown under the text."""
    return (
        f'<div class="tv-bubble {style}"><small>{escape(who)}</small><p>{escape(text)}</p>'
        f"{''.join(notes)}</div>"
    )


def tags(title: str, words: Iterable[str]) -> str:
    spans = " ".join(f'<span class="tv-tag">{escape(word)}</span>' for word in words)
    return f'<div class="tv-note">{escape(title)} {spans}</div>'


def ranking(places: Ranking, scenario: Scenario) -> str:
    if not any(places):
        return UNREVEALED
    return " › ".join(
        _item(item, scenario) if item else '<span class="tv-item tv-unknown">?</span>'
        for item in places
    )


def _item(item: str, scenario: Scenario) -> str:
    hue, label = item_colours(scenario)[item], f"{scenario.issue(item).icon} {item}".strip()
    return f'<span class="tv-item" style="--hue: {hue}">{escape(label)}</span>'


def fact(title: str, markup: str, aside: str = "") -> str:
    body = f'{markup} <span class="tv-aside">{escape(aside)}</span>'
    return f'<div class="tv-fact"><small>{escape(title)}</small><div>{body}</div></div>'


def facts(*each: str) -> str:
    return f'<div class="tv-facts">{"".join(each)}</div>'


def panel(heading: str, *each: str) -> str:
    """`each` is markup from this module, set two to a row."""
    return f'<div class="tv-panel">{strong(heading)}<div>{"".join(each)}</div></div>'


def strong(text: str) -> str:
    return f"<b>{escape(text)}</b>"
