"""A story's versions as HTML cards. Every piece of text is escaped."""

import re
from collections.abc import Callable, Iterable, Mapping
from difflib import SequenceMatcher
from html import escape

import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.passages import sentences_of
from tomviz.belief.stories.story import Story
from tomviz.belief.survey import Answers
from tomviz.core import style
from tomviz.core.intervals import Estimate

_TITLES = {
    Version.FALSE_BELIEF: "They miss it: a false belief",
    Version.PPT_FALSE_BELIEF: "Rewritten: only what they know",
    Version.TRUE_BELIEF: "They notice it: a true belief",
    Version.PPT_TRUE_BELIEF: "Rewritten: had they noticed",
}


def show_cards(
    story: Story, rewrite: Rewrite, versions: list[Version], answers: Answers | None = None
) -> None:
    cards = "".join(_card(story, rewrite, v, answers.get(v) if answers else None) for v in versions)
    st.html(f'<div class="tv-cards tv-versions">{cards}</div>')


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


def _as_witnessed(original: str, witnessed: str) -> str:
    """Each sentence of the rewrite stands for the one most like it, and the rest are cut."""
    told, kept = sentences_of(original), sentences_of(witnessed)
    shown, start = [f"<del>{escape(own)}</del>" for own in told], 0
    for done, own in enumerate(kept):
        places = range(start, max(len(told) - len(kept) + done, start) + 1)
        if places.stop > len(told):
            return marked(original, witnessed)
        at = max(places, key=lambda n: SequenceMatcher(None, told[n], own).ratio())
        shown[at], start = marked(told[at], own), at + 1
    return " ".join(shown)


def _card(
    story: Story, rewrite: Rewrite, version: Version, answer: tuple[float, ...] | None
) -> str:
    noticed, inside = version.is_noticed, version.is_rewritten

    def part(name: str) -> str:
        original = getattr(story, name)
        return marked(original, getattr(rewrite, name)) if inside else escape(original)

    if noticed or not inside:
        told = f"{part('setup')} {part('event')} <u>{part('noticed' if noticed else 'missed')}</u>"
    elif rewrite.witnessed:
        told = _as_witnessed(story.false_belief.story, rewrite.witnessed)
    else:
        told = f"{part('setup')} <del>{escape(story.event)} {escape(story.missed)}</del>"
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
    title = _TITLES[version] if story.has_both_endings or inside else "As it was published"
    hue = style.TRUE_BELIEF if noticed else style.FALSE_BELIEF
    return (
        f'<div class="tv-card" style="--hue: {hue}">'
        f"<h4>{title}</h4><p>{told}</p>"
        f'<p><i>{part("question")}</i></p><div class="tv-answers">{outcome}</div></div>'
    )


def bar(html: str, probability: float, colour: str) -> str:
    return (
        f'<div class="tv-answer"><span>{html}</span><b>{probability:.0%}</b></div>'
        f'<div class="tv-bar" style="--hue: {colour}; --share: {probability:.1%}"></div>'
    )


def estimate_bars(
    figures: Mapping[str, Estimate], spell: Callable[[float], str], most: float
) -> str:
    """The first is the effect, and the rest are controls. Each has its interval as a whisker."""
    markup = ""
    for at, (label, own) in enumerate(figures.items()):
        share, low, high = (f"{max(n / most, 0):.1%}" for n in (own.value, own.low, own.high))
        look = f"--hue: {style.CONTROL if at else style.MAIN}; --share: {share}"
        tip = f"95% interval {spell(own.low)} to {spell(own.high)}, n = {own.n}"
        markup += (
            f'<div class="tv-answer"><span>{escape(label)}</span><b>{spell(own.value)}</b></div>'
            f'<div class="tv-bar tv-whisker" style="{look}; --low: {low}; --high: {high}" '
            f'role="img" title="{tip}"></div>'
        )
    return markup
