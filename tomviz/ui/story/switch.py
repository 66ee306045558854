"""Switching one story's belief live, with a slider that runs both ways."""

from functools import partial

import pandas as pd
import streamlit as st

from tomviz.belief.readouts import answer_labels
from tomviz.belief.stories.story import Story
from tomviz.belief.switch import report, steerer
from tomviz.belief.switch.people import about, second_person
from tomviz.belief.switch.report import push_curve, switch_bars
from tomviz.belief.switch.result import Switch
from tomviz.belief.switch.run import find_switch, first_request
from tomviz.engine.supervisor import Worker
from tomviz.errors import MissingError
from tomviz.ui import files, jobs, library, models, selection, stops, view
from tomviz.ui.cards import bets, titled
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

_TITLES = {
    steerer.DIRECTION: "The switch",
    steerer.RANDOM[0]: "Control: a random push",
    steerer.OTHER: "Control: another person",
    steerer.WORLD: "Control: the real facts, which should stay",
}
_ENDINGS = {"missed": "As told", "noticed": "If they notice it"}


def show(story: Story) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        model = selection.pick_twin()
    try:
        switch = find_switch(model, library.results())
    except MissingError as error:
        st.info(literal(str(error)))
        jobs.offer(first_request(model), "Learn the switch")
        return
    steerer.asked_about(switch, story, None)
    with row:
        ending = view.tab("Ending", "ending", _ENDINGS)
    if ending == "noticed":
        finding(f"The story now ends: “{story.noticed}”")
    if model.adapter:
        st.caption("The taught model has practised on other stories, so it may answer differently.")
    person = _whose(switch, story)
    label = f"Push {literal(person)}: ← toward not knowing · toward knowing →"
    push = view.choose(
        st.select_slider, label, "push", steerer.PUSHES, 0.0, help=_explained(switch)
    )
    if worker := models.live(model, "switch it live"):
        rows = _pushed(switch, worker, story, ending, person)
        _outcome(rows, push, answer_labels(story.false_belief))
    with st.expander("How typical is that?"):
        finding(report.on_switch(switch))
        plot(kept(switch_bars, switch), "switch")


def _whose(switch: Switch, story: Story) -> str:
    other = second_person(story)
    if not (switch.manifest.acts_on_names and about(story, other)):
        return story.protagonist
    people = [story.protagonist, other]
    return st.radio("Whose belief to push", people, format_func=literal, horizontal=True)


def _explained(switch: Switch) -> str:
    manifest = switch.manifest
    place = "wherever the person is named" if manifest.acts_on_names else "to the underlined words"
    return (
        f"One direction, learned from other stories, is added {place}, at "
        f"{report.layers_of(manifest)}. A push of 1 is the strength that it was tested at."
    )


def _pushed(switch: Switch, worker: Worker, story: Story, ending: str, person: str) -> pd.DataFrame:
    """Every stop at once, so that moving the slider costs no further pass."""
    key = (worker, switch.id, story, ending, person)
    if st.session_state.get("pushed_key") != key:
        with st.spinner("Running the model"):
            client = models.client(worker)
            rows = steerer.push_story(switch, client, story, ending, steerer.PUSHES, person)
        st.session_state.update(pushed_key=key, pushed=rows)
    return st.session_state["pushed"]


def _outcome(rows: pd.DataFrame, push: float, labels: tuple[str, str]) -> None:
    def at(stop: float) -> str:
        now = rows[rows["push"] == stop]
        shares = zip(now["edit"], now["share"], strict=True)
        cards = titled(
            (_TITLES.get(edit) or f"Control: {report.EDIT_NAMES[edit]}", bets(labels, own))
            for edit, own in shares
        )
        return stops.outcome(report.on_push(now, labels), cards)

    stops.show("push", map(at, steerer.PUSHES))
    curve = push_curve(rows, labels[0])
    stops.draw(stops.charts("push", curve))
    files.download("SVG", partial(curve.file, steerer.PUSHES.index(push)), "push.svg", "tertiary")
