"""The tour's steps, and moving between them."""

from collections.abc import Callable
from html import escape

import streamlit as st

from tomviz.belief.result import Version
from tomviz.belief.study.estimates import accuracies
from tomviz.belief.switch.report import least_rate, worst_rate
from tomviz.belief.switch.steerer import RANDOM, WORLD
from tomviz.core import style
from tomviz.core.intervals import percent
from tomviz.tour import demonstrations
from tomviz.ui import view
from tomviz.ui.belief import strongest
from tomviz.ui.belief.cards import bar, bets, titled, verdict
from tomviz.ui.text import finding, literal
from tomviz.ui.tour import negotiation, side_trip, taught_model
from tomviz.ui.tour.stage import Stage


def result(_: Stage) -> None:
    if not (best := strongest.found()):
        finding("Can a program tell what someone believes? Press Next to find out.")
        return
    finding(
        "A person who misses a change goes on believing the old facts. We tell a language model "
        "each such story with two endings, in which the person sees the change or misses it, and "
        "ask what they believe."
    )
    left, right = st.columns(2, gap="large")
    with left:
        finding(best.on_skill)
        taught_model.show_skill(best)
        finding(best.on_shortcuts, best.on_prose)
    with right:
        finding(
            "That model can be given something like a switch for “they know”. We made it "
            "from other stories, and turn it without changing a word."
        )
        rates = {
            "The switch changes the answer": least_rate(best.switch),
            "Check: a random nudge does": worst_rate(best.switch, RANDOM),
            "Check: the switch changes the facts": worst_rate(best.switch, [WORLD]),
        }
        hues = (style.TRUE_BELIEF, style.CONTROL, style.CONTROL)
        st.html("".join(map(bar, rates, rates.values(), hues)))
    strongest.try_it(best)


def guess(stage: Stage) -> None:
    flip = stage.recorded.flip
    story, now = flip.story, flip.labels[0]
    st.html(f"<blockquote>{escape(story.false_belief.story)}</blockquote>")
    st.markdown(f"**{literal(story.question)}**")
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
        "A language model is a program that predicts the next word. We gave a small one the same "
        "story, and then a second ending. The bars show how it splits its bet between the answers."
    )
    flip = stage.flip()
    endings = {Version.FALSE_BELIEF: flip.story.missed, Version.TRUE_BELIEF: flip.story.noticed}
    cards = []
    for version, ending in endings.items():
        noticed, missed = flip.answers[version][:2]
        bars = bets(flip.labels, noticed / (noticed + missed))
        cards.append((ending, bars + verdict(version.is_right(noticed, missed))))
    st.html(titled(cards))
    right = accuracies(stage.study.stories)
    unseen, seen = (right[version] for version in endings)
    finding(
        f"Over {unseen.n} such stories, it is right in {percent(unseen.value)} when the person "
        f"misses the change, and in {percent(seen.value)} when they see it. A coin would get "
        f"half. It gets both endings of a story right in only {percent(right['both'].value)}."
    )


def meaning(_: Stage) -> None:
    left, right = st.columns(2, gap="large")
    left.markdown(
        "**What this shows.** A model's notes hold something about what people know and want. It "
        "can be read, and changing it changes what the model says."
    )
    right.markdown(
        "**What it doesn't.** It doesn't show that the model understands anyone, or takes their "
        "view. This one had to be taught, it fails stories unlike those that it learned from, "
        "and large ones may differ."
    )
    st.warning(
        f"**The risk.** You were told that the {demonstrations.SCENARIO.role} was reading you and "
        "being steered. A shop, a campaign or a scammer could do both without asking, and nothing "
        "in the replies would give it away. The readings can also be wrong. Use this on people "
        "only with their consent, and let them see and correct what it reads."
    )
    with st.container(horizontal=True):
        st.page_link("pages/findings.py", label="See the evidence", icon=":material/insights:")
        st.page_link("pages/beliefs.py", label="Write your own story", icon=":material/edit:")
        st.page_link("pages/chat.py", label="Haggle again", icon=":material/forum:")


STEPS: dict[str, tuple[str, Callable[[Stage], None]]] = {
    "result": ("What we found", result),
    "guess": ("Your guess", guess),
    "answer": ("A small model tries", answer),
    "taught": ("The same model, taught", taught_model.taught),
    "where": ("Where it keeps the belief", taught_model.where),
    "switch": ("Switch it", taught_model.switch_it),
    "shoes": ("Side trip: into their shoes", side_trip.shoes),
    "flip": ("Side trip: flip it", side_trip.flip_it),
    "haggle": ("Haggle", negotiation.haggle),
    "gain": ("What reading you wins it", negotiation.gain),
    "meaning": ("What it means", meaning),
}
_SIDE_TRIP = ("shoes", "flip")


def pick_step() -> str:
    """`page.js` presses these buttons for Page Up and Page Down, which a clicker sends."""
    step = view.chosen("stop", STEPS, "guess" if view.text("guess") else "result")
    path = [own for own in STEPS if own not in _SIDE_TRIP or step in _SIDE_TRIP]
    at = path.index(step)
    with st.container(horizontal=True, vertical_alignment="center"):
        count = f"{at} of {len(path) - 1} · " if at and step not in _SIDE_TRIP else ""
        st.subheader(count + STEPS[step][0], anchor=False)
        buttons = st.container(horizontal=True, width="content", key="steps")
        for label, to in (("Back", at - 1), ("Next", at + 1)):
            buttons.button(
                label,
                key=label,
                type="primary" if to > at else "secondary",
                disabled=not 0 <= to < len(path),
                on_click=view.remember,
                kwargs={"stop": path[to % len(path)], "nudge": ""},
            )
    return step
