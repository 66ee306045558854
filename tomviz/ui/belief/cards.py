"""A story's versions as HTML cards. Every piece of text is escaped."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from html import escape

import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story
from tomviz.belief.study.findings import VERSION_NAMES
from tomviz.belief.survey import Answers
from tomviz.core import style


def show_cards(
    story: Story, rewrite: Rewrite, versions: list[Version], answers: Answers | None = None
) -> None:
    """A story with one ending has one card, whichever `versions` are asked for."""
    versions = versions if story.has_both_endings else [Version.FALSE_BELIEF]
    cards = "".join(_card(story, rewrite, v, answers.get(v) if answers else None) for v in versions)
    st.html(f'<div class="tv-cards">{cards}</div>')


def titled(cards: Iterable[tuple[str, str]]) -> str:
    """Each is a title, and markup to go under it."""
    each = (f'<div class="tv-card"><h4>{escape(title)}</h4>{body}</div>' for title, body in cards)
    return f'<div class="tv-cards">{"".join(each)}</div>'


def bets(labels: tuple[str, str], share: float) -> str:
    """A bar for each answer, (if noticed, if missed), where the first has `share`."""
    now, before = map(escape, labels)
    return bar(before, 1 - share, style.FALSE_BELIEF) + bar(now, share, style.TRUE_BELIEF)


def verdict(is_right: bool) -> str:
    return f'<div class="tv-verdict">{"✓ Right" if is_right else "✗ Wrong"}</div>'


def marked(original: str, rewritten: str) -> str:
    """`rewritten` as HTML, with the words that `original` doesn't have in that place marked."""
    old, new = (re.findall(r"[\w'’]+|\W", text) for text in (original, rewritten))
    runs = (
        (tag, escape("".join(new[start:stop])))
        for tag, _, _, start, stop in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    )
    return "".join(run if tag == "equal" else f"<mark>{run}</mark>" for tag, run in runs if run)


def _card(
    story: Story, rewrite: Rewrite, version: Version, answer: tuple[float, ...] | None
) -> str:
    noticed, inside = version.is_noticed, version.is_rewritten

    def part(name: str) -> str:
        original = getattr(story, name)
        return marked(original, getattr(rewrite, name)) if inside else escape(original)

    if noticed:
        ending = f"{part('event')} <u>{part('noticed')}</u>"
    elif inside:
        ending = f"<del>{escape(story.event)} {escape(story.missed)}</del>"
    else:
        ending = f"{part('event')} <u>{part('missed')}</u>"
    outcome = ""
    if answer:
        p_noticed, p_missed, *p_other = answer
        judged = "✓ The model is right" if version.is_right(*answer) else "✗ The model is wrong"
        outcome = (
            bar(part("answer_if_missed"), p_missed, style.FALSE_BELIEF)
            + bar(part("answer_if_noticed"), p_noticed, style.TRUE_BELIEF)
            + "".join(bar("The likeliest other answer", p, style.CONTROL) for p in p_other)
            + f'<div class="tv-verdict">{judged}</div>'
        )
    title = VERSION_NAMES[version] if story.has_both_endings else "As it was published"
    hue = style.TRUE_BELIEF if noticed else style.FALSE_BELIEF
    return (
        f'<div class="tv-card" style="--hue: {hue}">'
        f"<h4>{title}</h4><p>{part('setup')} {ending}</p>"
        f'<p><i>{part("question")}</i></p><div class="tv-answers">{outcome}</div></div>'
    )


def bar(html: str, probability: float, colour: str) -> str:
    return (
        f'<div class="tv-answer"><span>{html}</span><b>{probability:.0%}</b></div>'
        f'<div class="tv-bar" style="--hue: {colour}; --share: {probability:.1%}"></div>'
    )
