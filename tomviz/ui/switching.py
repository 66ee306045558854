"""Switching one story's belief live, with a slider that runs both ways."""

import pandas as pd
import streamlit as st

from tomviz.artifacts.kinds.study import Version
from tomviz.artifacts.kinds.switch import Switch
from tomviz.artifacts.lookup import UntrainedError
from tomviz.charts.switch import push_curve, switch_bars
from tomviz.data.stories import Story
from tomviz.perspective.readouts.completion import endings
from tomviz.perspective.request import SwitchRequest
from tomviz.perspective.switch import findings, live
from tomviz.perspective.switch.run import held_out
from tomviz.runtime.supervisor import Worker
from tomviz.ui import jobs, library, models, sidebar, stops, stories, view
from tomviz.ui.cards import bets, show_cards, titled
from tomviz.ui.plots import kept, plot, plot_live
from tomviz.ui.sidebar import Selection
from tomviz.ui.text import finding, literal

_ENDINGS = {"missed": "They miss it", "noticed": "They notice it"}


def show(now: Selection) -> None:
    try:
        switch = live.find_switch(now.model, library.results())
    except UntrainedError as error:
        st.info(literal(str(error)))
        jobs.offer(SwitchRequest("builtin", now.model), "Learn the switch")
        return
    available = sidebar.require_stories(now)
    unseen = {story.id: story for story in held_out(available.values())}
    left, right = st.columns([5, 2], vertical_alignment="bottom")
    with left:
        story = stories.pick_story(unseen or available, None)
    with right:
        ending = view.tab("Ending", "ending", _ENDINGS)
    version = Version.TRUE_BELIEF if ending == "noticed" else Version.FALSE_BELIEF
    show_cards(story, stories.rewrite_of(story, None), [version])
    label = "Push: ← toward missing it · toward noticing it →"
    push = view.choose(st.select_slider, label, "push", live.PUSHES, 0.0, help=_explained(switch))
    if worker := models.live(now.model, "switch it live"):
        _outcome(_pushed(switch, worker, story, ending), push, endings(story.false_belief))
    st.subheader("How typical is that?", anchor=False)
    finding(findings.on_switch(switch))
    plot(kept(switch_bars, switch), "switch")


def _explained(switch: Switch) -> str:
    return (
        f"One direction, learned from other stories, is added to the underlined words at layer "
        f"{switch.manifest.layer}. A push of 1 is the strength that it was tested at."
    )


def _pushed(switch: Switch, worker: Worker, story: Story, ending: str) -> pd.DataFrame:
    """Every stop at once, so that moving the slider costs no further pass."""
    key = (worker, switch.id, story, ending)
    if st.session_state.get("pushed_key") != key:
        with st.spinner("Running the model"):
            rows = live.push_story(switch, models.client(worker), story, ending, live.PUSHES)
        st.session_state.update(pushed_key=key, pushed=rows)
    return st.session_state["pushed"]


def _outcome(rows: pd.DataFrame, push: float, labels: tuple[str, str]) -> None:
    def at(stop: float) -> str:
        now = rows[rows["push"] == stop]
        shares = zip(now["edit"], now["share"], strict=True)
        cards = titled((findings.EDIT_NAMES[edit], bets(labels, own)) for edit, own in shares)
        return stops.outcome(findings.on_push(now, labels), cards)

    stops.show("push", map(at, live.PUSHES))
    plot_live(push_curve(rows, push, labels[0]), "push_curve")
