"""The tour's side trip to the paper's own edit, on the model before teaching."""

from html import escape

import streamlit as st

from tomviz.belief.study.estimates import headline
from tomviz.core.intervals import percent
from tomviz.tour.result import Nudge
from tomviz.ui import stops, view
from tomviz.ui.cards import titled
from tomviz.ui.text import finding
from tomviz.ui.tour.belief import nudged
from tomviz.ui.tour.stage import Stage


def shoes(stage: Stage) -> None:
    flip = stage.flip()
    name, (saw, missed) = flip.story.protagonist, (f"<p>{escape(own)}</p>" for own in flip.retold)
    finding(f"Does an untaught model take {name}'s view? We retell the story with it as “you”.")
    st.html(titled([(f"All that {name} knows", missed), (f"Had {name} seen it", saw)]))
    finding(
        "As the model reads, it keeps a long list of numbers, a bit like notes. We compare its "
        "notes on many stories, told about someone and told as them. That lets us work out how its "
        f"notes on the first story would change if {name} had seen what happened."
    )


def flip_it(stage: Stage) -> None:
    flip = stage.flip()
    name, strengths = flip.story.protagonist, range(len(flip.nudges))
    finding(
        f"The model reads the very same story, in which {name} misses the change. No word is "
        "different. But part of the way through its work, we nudge its notes. Move the slider."
    )
    st.html(f"<p><b>{escape(flip.story.question)}</b></p>")
    view.choose(st.select_slider, "How hard to nudge", "nudge", strengths, 0)

    def at(nudge: Nudge) -> str:
        shares = {
            f"Nudged toward “{name} saw it”": nudge.edit,
            f"Check: toward “{name} missed it”": nudge.control,
            "Check: as hard, but at random": nudge.random,
        }
        return nudged(flip.labels, shares)

    stops.show("nudge", map(at, flip.nudges))
    flips = headline(stage.study).flips
    edit, control = (flips[effect] for effect in ("true_belief", "false_belief"))
    finding(
        f"We picked a story that flips. Of the {edit.n} that the model first got right, "
        f"{percent(edit.value)} do, against {percent(control.value)} with the first check. But "
        f"so do {percent(flips['projection_free'].value)} with a much simpler nudge, so both may "
        "just slip the answer in."
    )
