"""One story's trace as it fills in, and a finished trace of many."""

import time
from collections.abc import Iterator

import streamlit as st

from tomviz.belief.stories.sources import source_name
from tomviz.belief.stories.story import Story
from tomviz.belief.trace import heads, report
from tomviz.belief.trace.patches import Patcher
from tomviz.belief.trace.result import LEAST_GAP, Trace
from tomviz.belief.trace.run import TraceRequest
from tomviz.belief.trace.story import StoryTrace, trace_story
from tomviz.core.model import short_name
from tomviz.engine.supervisor import Worker
from tomviz.ui import files, jobs, library, models, sidebar
from tomviz.ui.plots import kept, plot
from tomviz.ui.sidebar import Selection
from tomviz.ui.text import finding, literal

_REDRAW_SECONDS = 1.5


def one_story(now: Selection, story: Story) -> None:
    if not (worker := models.live(now.model, "trace this story")):
        return
    words = st.container(key="outcome").empty()
    left, right = (column.empty() for column in st.columns([3, 1]))
    exact = st.toggle("Make every cell exact", help="This takes several times as long.")
    for count, trace in enumerate(_growing(worker, story, exact)):
        words.progress(trace.fraction_done, "Making cells exact, and then patching the heads")
        with left:
            plot(report.word_map(trace), f"trace_{count}")
        if not count:
            with right:
                plot(report.lens_lines(trace.lens), "lens")
    with words:
        finding(f"{short_name(now.model.name)}: {report.on_story(trace)}")
    if trace.noticed - trace.missed < LEAST_GAP and not now.model.adapter:
        sidebar.offer_twin(now.model, "trace")
    _show_heads(trace, "story_heads")
    with st.expander("Every patch"):
        files.table(trace.patches, "trace", hide_index=True)


def over_stories(now: Selection) -> None:
    source = now.collection.source
    own = library.ranked(Trace, now.model.name)
    if not any(one.manifest.source == source for one in own):
        if not own:
            st.info(literal(f"{short_name(now.model.name)} has no trace of a set of stories yet."))
        jobs.offer(TraceRequest(source, now.model), f"Trace {literal(source_name(source))}")
    if own:
        _show(max(own, key=lambda one: one.source == source))


def _show(trace: Trace) -> None:
    finding(f"{source_name(trace.manifest.source)}: {report.on_parts(trace)}")
    st.caption(report.on_caveats(trace))
    left, right = st.columns([3, 1])
    with left:
        plot(kept(report.part_map, trace), "parts")
    with right:
        plot(report.lens_lines(report.mean_lens(trace)), "mean_lens")
    _show_heads(trace, "heads")
    if trace.probes is not None:
        _show_probes(trace)
    st.caption(literal(f"Made by `{trace.manifest.command}`"))


def _show_heads(trace: Trace | StoryTrace, key: str) -> None:
    if trace.heads is not None:
        finding(heads.on_heads(trace))
    if heads.can_be_drawn(trace):
        plot(heads.head_map(trace), key)


def _show_probes(trace: Trace) -> None:
    st.subheader("Can the belief be read, apart from the facts?", anchor=False)
    for column, target in zip(st.columns(2, gap="large"), report.PROBE_TITLES, strict=True):
        with column:
            finding(report.on_probes(trace, target))
            plot(kept(report.probe_lines, trace, target), f"probe_{target}")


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
