"""The tour's steps on the taught model. They replay its stored results, so they need no model."""

from collections.abc import Callable, Mapping
from functools import lru_cache, wraps
from html import escape

import pandas as pd
import streamlit as st
from scipy.special import expit

from tomviz.belief.endings import LAST, PERCEPT, QUESTION
from tomviz.belief.readouts import answer_labels
from tomviz.belief.stories.sources import find_story
from tomviz.belief.stories.story import Story
from tomviz.belief.strongest import Strongest
from tomviz.belief.switch.report import least_rate, worst_rate
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.steerer import DIRECTION, RANDOM
from tomviz.belief.trace.report import gap_of
from tomviz.belief.trace.result import Trace
from tomviz.core import style
from tomviz.core.intervals import percent
from tomviz.core.model import short_name, split_name
from tomviz.ui import library, stops, view
from tomviz.ui.belief import strongest
from tomviz.ui.belief.cards import bar, bets, titled, verdict
from tomviz.ui.text import finding
from tomviz.ui.tour.stage import Stage, mark

_PLACES = {
    PERCEPT: "On the words in which the endings differ",
    QUESTION: "On the question",
    LAST: "On the last word before the answer",
}
_STAGES = ("Early", "Midway", "Late")


def _on_the_strongest(show: Callable[[Strongest], None]) -> Callable[[Stage], None]:
    @wraps(show)
    def step(_: Stage) -> None:
        if best := strongest.found():
            mark(best.switch.manifest.model, is_live=False)
            show(best)
        else:
            finding("No model here has a switch that beats its checks yet. Press Next.")

    return step


@_on_the_strongest
def taught(best: Strongest) -> None:
    story, rows = _typical(best.switch)
    finding(
        "So we gave the model many practice stories, and asked it about new ones. Here is "
        "one that it gets right."
    )
    st.html(f"<blockquote>{escape(f'{story.setup} {story.event}')}</blockquote>")
    shares, labels = (
        expit(rows.groupby("ending")["before"].first()),
        answer_labels(story.false_belief),
    )
    cards = (
        (getattr(story, own), bets(labels, share) + verdict((share > 0.5) == (own == "noticed")))
        for own, share in shares.items()
    )
    st.html(titled(cards))
    finding(best.on_skill, best.on_shortcuts, best.on_prose)


def show_skill(best: Strongest) -> None:
    for name, own in best.skill.items():
        hue = style.TRUE_BELIEF if split_name(name)[1] else style.CONTROL
        st.html(bar(escape(short_name(name)), own.value, hue))


@_on_the_strongest
def where(best: Strongest) -> None:
    model = best.switch.manifest.model.name
    traces = library.ranked(Trace, model, lambda one: one.probes is not None)
    if not traces:
        finding("This model has no trace yet, which would show where it keeps a belief.")
        return
    finding(
        "As the model reads, it keeps lists of numbers on each word, a bit like notes, and reworks "
        "them in stages. We copied some notes from the ending in which the person saw the change "
        "into the one in which they didn't. The bars show how much of the answer came along."
    )
    trace = traces[0]
    patches = trace.patches.assign(stage=pd.cut(trace.patches["layer"], 3, labels=_STAGES))
    means = patches.groupby(["stage", "part"])[["moved", "noise"]].mean() / gap_of(trace)
    moved = means["moved"].clip(0, 1)
    st.html(
        titled(
            (stage, "".join(bar(n, moved[stage, p], style.TRUE_BELIEF) for p, n in _PLACES.items()))
            for stage in _STAGES
        )
    )
    finding(
        f"Check: random numbers of the same size bring at most {percent(means['noise'].max())}."
    )


@_on_the_strongest
def switch_it(best: Strongest) -> None:
    story, rows = _typical(best.switch)
    rows = rows[rows["ending"] == "missed"]
    shares = expit(rows.pivot_table("after", "strength", "edit"))
    shares.loc[0] = expit(rows["before"].iloc[0])
    name, labels = story.protagonist, answer_labels(story.false_belief)
    finding(
        f"From other stories, we worked out a nudge to the notes that says “this person knows”. "
        f"Move the slider to add it here, where {name} misses the change. No word is changed."
    )
    st.html(f"<blockquote>{escape(story.false_belief.story)}</blockquote>")
    view.choose(st.select_slider, "How hard to nudge", "nudge", range(len(shares)), 0)
    titles = {
        DIRECTION: f"Nudged toward “{name} knows”",
        RANDOM[0]: "Check: as hard, but at random",
    }
    each = (
        nudged(labels, {title: row[edit] for edit, title in titles.items()})
        for _, row in shares.sort_index().iterrows()
    )
    stops.show("nudge", each)
    tested = sorted(shares.index).index(best.switch.manifest.strength)
    finding(
        "We picked a story that flips. "
        f"On stories that it never saw, a nudge of {tested} changes the answer in "
        f"{percent(least_rate(best.switch))} "
        "of cases or more, and a random nudge in at most "
        f"{percent(worst_rate(best.switch, RANDOM))}."
    )
    st.button(
        "Side trip: a published nudge, and why we doubt it",
        on_click=view.remember,
        kwargs={"stop": "shoes"},
        type="tertiary",
    )


def nudged(labels: tuple[str, str], shares: Mapping[str, float]) -> str:
    """The nudge's own share comes first, and then its checks'."""
    (now, before), (own, *checks) = labels, shares.values()
    outcome = f"It has flipped to “{now}”" if own > 0.5 else f"It still says “{before}”"
    held = "a check has flipped" if max(checks) > 0.5 else "no check has flipped"
    cards = titled((title, bets(labels, share)) for title, share in shares.items())
    return stops.outcome(f"{outcome}, and {held}.", cards)


@lru_cache(maxsize=2)
def _typical(switch: Switch) -> tuple[Story, pd.DataFrame]:
    """The median of the built-in stories that it gets right and that flip, and their rows."""
    rows = switch.validation[switch.validation["layer"] == switch.manifest.layer]
    own = rows[(rows["edit"] == DIRECTION) & (rows["strength"] == switch.manifest.strength)]
    noticed = rows[rows["ending"] == "noticed"].groupby("story")["before"].first()
    is_good = (own["before"] < 0) & (own["after"] > 0) & (own["story"].map(noticed) > 0)
    own = own[is_good] if is_good.any() else own
    name = own.sort_values("after")["story"].iloc[len(own) // 2]
    return find_story("builtin", name), rows[rows["story"] == name]
