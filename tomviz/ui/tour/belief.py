"""The tour's steps on one story: before teaching, after it, changed, and switched."""

from collections.abc import Mapping
from functools import lru_cache
from html import escape

import pandas as pd
import streamlit as st

from tomviz.belief.endings import LAST, PERCEPT, QUESTION
from tomviz.belief.lines.typed import edited
from tomviz.belief.readouts import answer_labels
from tomviz.belief.result import Version
from tomviz.belief.stories.story import Story
from tomviz.belief.strongest import Strongest, strongest
from tomviz.belief.switch.report import least_rate, worst_rate
from tomviz.belief.switch.steerer import RANDOM
from tomviz.belief.trace.report import gap_of
from tomviz.belief.trace.result import Trace
from tomviz.core import style
from tomviz.core.intervals import percent
from tomviz.core.model import split_name
from tomviz.engine.supervisor import Worker
from tomviz.tour import demonstrations
from tomviz.ui import library, models, selection, stops, view
from tomviz.ui.cards import bar, bets, titled, verdict
from tomviz.ui.plots import kept
from tomviz.ui.text import finding, literal
from tomviz.ui.tour.stage import Stage, mark

_PLACES = {
    PERCEPT: "On the words in which the endings differ",
    QUESTION: "On the question",
    LAST: "On the last word before the answer",
}
_STAGES = ("Early", "Midway", "Late")
_UNTAUGHT = "This recording has no taught model. Press Next."
_MOST_CHARACTERS = 600


def guess(stage: Stage) -> None:
    flip = stage.recorded.flip
    story, now = flip.story, flip.labels[0]
    _quote(story.false_belief.story, story.question)
    with st.container(horizontal=True):
        for answer in sorted(flip.labels):
            st.button(
                literal(answer.capitalize()),
                type="primary" if view.text("guess") == answer else "secondary",
                on_click=view.remember,
                kwargs={"guess": answer},
            )
    if (guessed := view.text("guess")) in flip.labels:
        finding(
            "That is how things really are, but look again." if guessed == now else "Yes.",
            f"{story.protagonist} missed what happened. So {story.answer_if_missed} Holding "
            "someone's belief apart from the facts like this is called theory of mind.",
        )


def answer(stage: Stage) -> None:
    finding(
        "A language model is a program that predicts the next word. We gave a small one the story "
        "with each of two endings. The bars show how it splits its bet between the answers."
    )
    flip = stage.flip()
    _quote(f"{flip.story.setup} {flip.story.event}", flip.story.question)
    st.html(_by_ending(flip.story, flip.answers))


def taught(stage: Stage) -> None:
    if not (after := stage.recorded.taught):
        return finding(_UNTAUGHT)
    flip = stage.recorded.flip
    finding(
        "So we gave the model many practice stories. This one wasn't among them, and we picked it "
        "as one that shows the change."
    )
    mark(is_live=False)
    _quote(f"{flip.story.setup} {flip.story.event}", flip.story.question)
    for column, title, answers in zip(
        st.columns(2, gap="large"), ("Before", "After"), (flip.answers, after.answers), strict=True
    ):
        column.html(f"<p><b>{title} teaching</b></p>{_by_ending(flip.story, answers)}")
    if (best := _best()) and (own := best.skill.get(name := best.switch.manifest.model.name)):
        before = best.skill.get(split_name(name)[0], own)
        finding(
            f"Over {own.n} new stories, it now gets both endings right in {percent(own.value)}, "
            f"where it got {percent(before.value)}. Guessing gets 25%. {best.on_prose}"
        )
    return None


def change(stage: Stage) -> None:
    story = stage.recorded.flip.story
    finding(f"Change the story. What if {story.protagonist} were standing right there?")
    told = st.text_area(
        "The story", story.false_belief.story, 110, _MOST_CHARACTERS, label_visibility="collapsed"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        asked = st.container(width="stretch")
        st.button("Ask again")  # leaving the box is what sends it
    if not (new := edited(story, told)):
        return finding("That is another story. The Story page takes any.")
    asked.markdown(f"**{literal(new.question)}**")
    twins = selection.twins()[::-1] if stage.worker else []
    workers = [own for model in twins if (own := models.live(model, "ask it your version"))]
    mark(is_live=bool(workers))
    if workers:
        shares = {own.spec.adapter: _answers(own, new)[Version.FALSE_BELIEF] for own in workers}
    elif told.split() == story.false_belief.story.split():
        recorded = {None: stage.recorded.flip, "taught": stage.recorded.taught}
        shares = {name: own.answers[Version.FALSE_BELIEF] for name, own in recorded.items() if own}
    else:
        return finding("Your version needs the model, which isn't here yet.")
    labels = answer_labels(new.false_belief)
    cards = (
        (f"{'After' if n else 'Before'} teaching", bets(labels, _share(own)))
        for n, own in shares.items()
    )
    st.html(titled(cards))
    return None


def where(_: Stage) -> None:
    model = best.switch.manifest.model.name if (best := _best()) else ""
    if not (traces := library.ranked(Trace, model, lambda one: one.probes is not None)):
        return finding("No model here has a trace yet, which would show where it keeps a belief.")
    finding(
        "As the model reads, it keeps lists of numbers on each word, a bit like notes, and reworks "
        "them in stages. In many stories, we copied some notes from the ending in which the person "
        "saw the change into the other. The bars show how much of the answer came along."
    )
    mark(is_live=False)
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
    return finding(
        f"Check: random numbers of the same size bring at most {percent(means['noise'].max())}."
    )


def switch_it(stage: Stage) -> None:
    if not (after := stage.recorded.taught):
        return finding(_UNTAUGHT)
    flip = stage.recorded.flip
    name = flip.story.protagonist
    finding(
        f"From other stories, we worked out a nudge to the notes that says “this person knows”. "
        f"Move the slider to add it here, where {name} misses the change. No word is changed."
    )
    mark(is_live=False)
    _quote(flip.story.false_belief.story, flip.story.question)
    view.choose(st.select_slider, "How hard to nudge", "nudge", range(len(after.pushes)), 0)
    titles = f"Nudged toward “{name} knows”", "Check: as hard, but at random"
    stops.show(
        "nudge", (nudged(flip.labels, dict(zip(titles, own, strict=True))) for own in after.pushes)
    )
    if best := _best():
        finding(
            f"On stories that it never saw, the nudge changes the answer in "
            f"{percent(least_rate(best.switch))} of cases or more, and a random one in at most "
            f"{percent(worst_rate(best.switch, RANDOM))}."
        )
    label = "Side trip: a published nudge, and why we doubt it"
    st.button(label, on_click=view.remember, kwargs={"stop": "shoes"}, type="tertiary")
    return None


def nudged(labels: tuple[str, str], shares: Mapping[str, float]) -> str:
    """The nudge's own share comes first, and then its checks'."""
    (now, before), (own, *checks) = labels, shares.values()
    outcome = f"It has flipped to “{now}”" if own > 0.5 else f"It still says “{before}”"
    held = "a check has flipped" if max(checks) > 0.5 else "no check has flipped"
    cards = titled((title, bets(labels, share)) for title, share in shares.items())
    return stops.outcome(f"{outcome}, and {held}.", cards)


def _best() -> Strongest | None:
    return kept(strongest, tuple(library.results()))


def _quote(story: str, question: str) -> None:
    st.html(f"<blockquote>{escape(story)} <b>{escape(question)}</b></blockquote>")


def _share(chances: tuple[float, ...]) -> float:
    noticed, missed, *_ = chances
    return noticed / (noticed + missed)


def _by_ending(story: Story, answers: Mapping[Version, tuple[float, ...]]) -> str:
    labels = answer_labels(story.false_belief)
    return titled(
        (ending, bets(labels, _share(answers[own])) + verdict(own.is_right(*answers[own])))
        for own, ending in zip(demonstrations.ENDINGS, (story.missed, story.noticed), strict=True)
    )


@lru_cache(maxsize=64)
def _answers(worker: Worker, story: Story) -> Mapping[Version, tuple[float, ...]]:
    with st.spinner("Asking the model"):
        return demonstrations.answers_to(models.client(worker), story, bool(worker.spec.adapter))
