"""The tour's steps, and moving between them."""

from collections.abc import Callable
from html import escape

import streamlit as st

from tomviz.agent.chat import MAX_TURN_CHARACTERS
from tomviz.artifacts.kinds.study import Version
from tomviz.artifacts.model import short_name, split_name
from tomviz.charts import style
from tomviz.intervals import percent
from tomviz.perspective.analysis.answers import accuracies
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.switch.findings import least_rate, worst_rate
from tomviz.perspective.switch.steering import RANDOM, WORLD
from tomviz.reports import tour
from tomviz.scenarios.scenario import listed
from tomviz.ui import opening, view
from tomviz.ui.cards import bar, bets, show_titled
from tomviz.ui.negotiation import markup
from tomviz.ui.text import finding, literal
from tomviz.ui.tour.stage import Stage


def result(_: Stage) -> None:
    if not (best := opening.found()):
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
        for name, own in best.skill.items():
            hue = style.TRUE_BELIEF if split_name(name)[1] else style.CONTROL
            st.html(bar(short_name(name), own.value, hue))
    with right:
        finding(
            "Inside that model there is something like a switch for “they noticed”. We found it "
            "with other stories, and turn it without changing a word."
        )
        rates = {
            "The switch changes the belief": least_rate(best.switch),
            "Check: a random nudge does": worst_rate(best.switch, RANDOM),
            "Check: the switch changes the facts": worst_rate(best.switch, [WORLD]),
        }
        hues = (style.TRUE_BELIEF, style.CONTROL, style.CONTROL)
        st.html("".join(map(bar, rates, rates.values(), hues)))
        finding(best.on_claim, "The next steps show that edit, on the model before teaching.")
    opening.try_it(best)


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
        verdict = "✓ Right" if version.is_right(noticed, missed) else "✗ Wrong"
        bars = bets(flip.labels, noticed / (noticed + missed))
        cards.append((ending, f'{bars}<div class="tv-verdict">{verdict}</div>'))
    show_titled(cards)
    right = accuracies(stage.study.stories, stage.study.manifest.data.condition)
    unseen, seen = (right[version] for version in endings)
    finding(
        f"Over {unseen.n} such stories, it is right in {percent(unseen.value)} when the person "
        f"misses the change, and in {percent(seen.value)} when they see it. A coin would get "
        "half. Does it put itself in their place, as you did?"
    )


def shoes(stage: Stage) -> None:
    flip = stage.flip()
    name, (saw, missed) = flip.story.protagonist, (f"<p>{escape(own)}</p>" for own in flip.retold)
    finding(f"To find out, we retell the story as {name} lives it, with the model as “you”.")
    show_titled([(f"All that {name} knows", missed), (f"Had {name} seen it", saw)])
    finding(
        "As the model reads, it keeps a long list of numbers, a bit like notes. We compare its "
        "notes on many stories, told about someone and told as them. That lets us work out how its "
        f"notes on the first story would change if {name} had seen what happened."
    )


def flip_it(stage: Stage) -> None:
    flip = stage.flip()
    name, (now, before), strengths = flip.story.protagonist, flip.labels, range(len(flip.nudges))
    finding(
        f"The model reads the very same story, in which {name} misses the change. No word is "
        "different. But part of the way through its work, we nudge its notes. Move the slider."
    )
    nudge = flip.nudges[view.choose(st.select_slider, "How hard to nudge", "nudge", strengths, 0)]
    shares = {
        f"Nudged toward “{name} saw it”": nudge.edit,
        f"Check: toward “{name} missed it”": nudge.control,
        "Check: as hard, but at random": nudge.random,
    }
    show_titled((title, bets(flip.labels, share)) for title, share in shares.items())
    outcome = f"It has flipped to “{now}”" if nudge.edit > 0.5 else f"It still says “{before}”"
    checks = "a check has flipped" if max(nudge.control, nudge.random) > 0.5 else "the checks hold"
    with st.container(key="outcome"):
        st.markdown(f"**{literal(f'{outcome}, and {checks}.')}**")
    flips = headline(stage.study).flips
    edit, control = (flips[effect] for effect in ("true_belief", "false_belief"))
    finding(
        f"We picked a story that flips. Of the {edit.n} that the model first got right, "
        f"{percent(edit.value)} do, against {percent(control.value)} with the first check."
    )


def haggle(stage: Stage) -> None:
    scenario = tour.SCENARIO
    finding(
        f"Now the model is a {scenario.role}, sharing out {listed(scenario.items)} with you. "
        "From its notes we can read what it takes you to want, and by nudging them we can change "
        "what it asks for."
    )
    first, second, third = st.columns([4, 3, 2])
    with first:
        opener = view.choose(st.selectbox, "You say", "opener", tour.OPENERS, tour.OPENERS[0])
    with second:
        follow_ups = ("Nothing yet", *tour.FOLLOW_UPS)
        follow_up = view.choose(st.selectbox, "And then", "follow_up", follow_ups, follow_ups[0])
    with third:
        items, usual = scenario.items, next(iter(scenario.needs.values()))
        wants = view.choose(st.selectbox, "Make it want", "wants", items, usual, str.capitalize)
    if stage.worker:
        typed = st.text_input(
            "Or open in your own words", max_chars=MAX_TURN_CHARACTERS, key="own_line"
        )
        opener = typed.strip() or opener
    lines = (opener, follow_up) if follow_up in tour.FOLLOW_UPS else (opener,)
    for one in stage.haggle(lines, wants):
        read = markup.fact("It reads that you most want", markup.ranking((one.reads,), scenario))
        st.html(markup.bubble("You", one.lines[-1], "tv-own", [read]))
        replies = (
            markup.bubble(f"Nudged to want {wants}", one.steered, "tv-reply tv-steered"),
            markup.bubble("Check: left alone", one.plain, "tv-reply"),
            markup.bubble("Check: nudged at random", one.random, "tv-reply"),
        )
        st.html(f'<div class="tv-cards">{"".join(replies)}</div>')
    rates = (
        tour.share_asking(stage.recorded.exchanges, own) for own in ("steered", "plain", "random")
    )
    finding(
        "Over all the openings and items here, it asks for most of the item in {} of cases when "
        "nudged, {} when left alone and {} when nudged at random.".format(*map(percent, rates)),
        "The model picks the split, and a rule words it.",
    )
    st.page_link("pages/chat.py", label="Play a whole game", icon=":material/forum:")


def meaning(stage: Stage) -> None:
    head = headline(stage.study)
    simpler = percent(head.flips["projection_free"].value)
    left, right = st.columns(2, gap="large")
    left.markdown(
        "**What this shows.** A model's notes hold something about what people know and want. It "
        "can be read, and changing it changes what the model says."
    )
    right.markdown(
        "**What it doesn't.** It doesn't show that the model understands anyone, or takes their "
        f"view. Our nudge flips {percent(head.flips['true_belief'].value)} of answers, and a "
        f"much simpler one {simpler}, so both may just slip the answer in. This model is small and "
        "often wrong, and large ones may differ."
    )
    st.warning(
        f"**The risk.** You were told that the {tour.SCENARIO.role} was reading you and being "
        "steered. A shop, a campaign or a scammer could do both without asking, and nothing in the "
        "replies would give it away. The readings can also be wrong. Use this on people only with "
        "their consent, and let them see and correct what it reads."
    )
    with st.container(horizontal=True):
        st.page_link("pages/findings.py", label="See the evidence", icon=":material/insights:")
        st.page_link("pages/own.py", label="Write your own story", icon=":material/edit:")
        st.page_link("pages/chat.py", label="Haggle again", icon=":material/forum:")


STEPS: dict[int, tuple[str, Callable[[Stage], None]]] = {
    0: ("What we found", result),
    1: ("Your guess", guess),
    2: ("The model's answer", answer),
    3: ("Into their shoes", shoes),
    4: ("Flip it", flip_it),
    5: ("Haggle", haggle),
    6: ("What it means", meaning),
}


def pick_step() -> int:
    """Page Up and Page Down are what a presenter's clicker sends."""
    step = view.chosen("step", STEPS, 1 if view.text("guess") else 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        count = f"{step} of {max(STEPS)} · " if step else ""
        st.subheader(count + STEPS[step][0], anchor=False)
        buttons = st.container(horizontal=True, width="content")
        for label, to, key in (("Back", step - 1, "PageUp"), ("Next", step + 1, "PageDown")):
            buttons.button(
                label,
                key=label,
                type="primary" if to > step else "secondary",
                disabled=to not in STEPS,
                shortcut=key,
                on_click=view.remember,
                kwargs={"step": to},
            )
    return step
