"""One story's trace, as it fills in."""

import time
from collections.abc import Iterator

import streamlit as st

from tomviz.belief.stories.story import Story
from tomviz.belief.trace import heads, report
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.result import Trace
from tomviz.belief.trace.story import StoryTrace, trace_story
from tomviz.core.model import short_name
from tomviz.engine.supervisor import Worker
from tomviz.ui import files, models, selection, view
from tomviz.ui.plots import plot
from tomviz.ui.text import finding

_REDRAW_SECONDS = 1.5


_EXPLAINED = {
    True: "Each cell copies the model's activation for one word, at one layer, from the ending in "
    "which they notice the change. Blue means that the answer comes along, so the belief is kept "
    "there. The last column is the control: noise of the same size.",
    False: "Each cell erases the model's activation for one word, at one layer. Blue means that "
    "the answer moves toward a wrong one. The last column is the control: noise of the same size.",
}


def show(story: Story) -> None:
    model = selection.pick_twin()
    finding(_EXPLAINED[story.has_both_endings])
    if not (worker := models.live(model, "trace this story")):
        return
    left, right = (column.empty() for column in st.columns([3, 1]))
    words = st.container(key="outcome").empty()
    st.caption("The logit lens, on the right, is what it would answer if it stopped at each layer.")
    exact = st.toggle("Make every cell exact", help="This takes several times as long.")
    for count, trace in enumerate(_growing(worker, story, exact)):
        words.progress(trace.fraction_done, "Making cells exact, and then patching the heads")
        with left:
            plot(report.word_map(trace), f"trace_{count}")
        if not count:
            with right:
                plot(report.lens_lines(trace.lens), "lens")
    with words:
        finding(f"{short_name(model.name)}: {report.on_story(trace)}")
    show_heads(trace, "story_heads")
    with st.expander("Every patch"):
        files.table(trace.patches, "trace", hide_index=True)
    view.button("Is it the same in other stories?", "results", part="traces")


def show_heads(trace: Trace | StoryTrace, key: str) -> None:
    if trace.heads is not None:
        finding(heads.on_heads(trace))
    if heads.can_be_drawn(trace):
        plot(heads.head_map(trace), key)


def _growing(worker: Worker, story: Story, exact: bool) -> Iterator[StoryTrace]:
    """The trace now and then as it grows, and whole at the end, when the session keeps it."""
    if st.session_state.get("trace_key") != (worker, story, exact):
        with st.spinner("Reading the story"):
            patcher = Patcher(models.client(worker), story, "answers")
        drawn = 0.0
        for trace in trace_story(patcher, range(worker.wait().model.n_layers), exact):
            if time.monotonic() - drawn > _REDRAW_SECONDS:
                yield trace
                drawn = time.monotonic()
        st.session_state.update(trace_key=(worker, story, exact), trace=trace)
    yield st.session_state["trace"]
