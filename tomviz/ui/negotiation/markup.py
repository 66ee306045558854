"""HTML for turns and mental states. Every piece of text is escaped here, whoever wrote it."""

from collections.abc import Iterable, Mapping
from html import escape

from tomviz.negotiation.agent.exchanges import Speech
from tomviz.negotiation.agent.review import item_colours
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.game import Counts
from tomviz.negotiation.scenarios.scenario import Issue, Ranking, Scenario
from tomviz.negotiation.steering import INTENT_PHRASES

UNREVEALED = '<span class="tv-item tv-unknown">not revealed yet</span>'


_MOST_ICONS = 6


def bubble(
    who: str, text: str, style: str = "", notes: Iterable[str] = (), marked: str = ""
) -> str:
    """`notes` is markup from this module, shown under the text, part of which may be `marked`."""
    before, found, after = map(escape, text.rpartition(marked) if marked else (text, "", ""))
    words = f"{before}<mark>{found}</mark>{after}" if found else escape(text)
    return (
        f'<div class="tv-bubble {style}"><small>{escape(who)}</small><p>{words}</p>'
        f"{''.join(notes)}</div>"
    )


def spoken(who: str, speech: Speech, style: str) -> str:
    """A reply that says so if any of its words are a rule's."""
    if not speech.act or speech.own == speech.text:
        return bubble(who, speech.text or "(It said nothing.)", style)
    source = "Marked words are the model's, and a rule wrote the rest."
    source = source if speech.own else "A rule wrote these words, as the model's own didn't fit."
    note = f'<div class="tv-note tv-faint">{escape(source)}</div>'
    return bubble(who, speech.text, style, [note], speech.own)


def shares(scenario: Scenario, user_takes: Counts) -> str:
    """Each item's units on the user's side, on the agent's, or between them if it is left open."""
    rows = ["<tr><th></th><th>You</th><th>Open</th><th>The agent</th></tr>"]
    for issue, own in zip(scenario.issues, user_takes, strict=True):
        counts = (0, issue.units, 0) if own is None else (own, 0, issue.units - own)
        cells = "".join(f"<td>{_units(issue, count, scenario)}</td>" for count in counts)
        rows.append(f"<tr><th>{escape(issue.item.capitalize())}</th>{cells}</tr>")
    return f'<table class="tv-table tv-shares">{"".join(rows)}</table>'


def _units(issue: Issue, count: int, scenario: Scenario) -> str:
    icons = (issue.icon or "●") * count if issue.units <= _MOST_ICONS else str(count or "")
    look = f'aria-label="{count}" style="color: {item_colours(scenario)[issue.item]}"'
    return f'<span role="img" {look}>{escape(icons)}</span>'


def tags(title: str, words: Iterable[str]) -> str:
    spans = " ".join(f'<span class="tv-tag">{escape(word)}</span>' for word in words)
    return f'<div class="tv-note">{escape(title)} {spans}</div>'


def intents(chances: Mapping[Intent, float], title: str = "") -> str:
    return tags(title, (f"{INTENT_PHRASES[own]} {chance:.0%}" for own, chance in chances.items()))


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
