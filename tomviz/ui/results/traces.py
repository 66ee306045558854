"""A finished trace of many stories, and the switches that were found."""

import streamlit as st

from tomviz.belief.stories.sources import source_name
from tomviz.belief.switch import report as switches
from tomviz.belief.switch.result import Switch
from tomviz.belief.trace import report
from tomviz.belief.trace.result import Trace
from tomviz.belief.trace.run import TraceRequest
from tomviz.core.model import short_name
from tomviz.ui import files, header, jobs, library, selection
from tomviz.ui.plots import kept, plot
from tomviz.ui.story.trace import show_heads
from tomviz.ui.text import finding, literal


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        model = selection.pick_twin()
        header.pick_stories(label_visibility="collapsed", width=320)
    source, own = selection.current().collection.source, library.ranked(Trace, model.name)
    if own:
        _show(max(own, key=lambda one: one.source == source))
    else:
        st.info(literal(f"{short_name(model.name)} has no trace of a set of stories yet."))
    if not any(one.manifest.source == source for one in own):
        jobs.offer(TraceRequest(source, model), f"Trace {literal(source_name(source))}")
    if found := tuple(library.every(Switch)):
        st.subheader("Which models have a switch?", anchor=False)
        files.table(kept(switches.overview, found), "switches")
        finding(*switches.on_twins(found))


def _show(trace: Trace) -> None:
    finding(f"{source_name(trace.manifest.source)}: {report.on_parts(trace)}")
    left, right = st.columns([3, 1])
    with left:
        plot(kept(report.part_map, trace), "parts")
    with right:
        plot(report.lens_lines(report.mean_lens(trace)), "mean_lens")
    st.caption(report.on_caveats(trace))
    show_heads(trace, "heads")
    if trace.probes is not None:
        st.subheader("Can the belief be read, apart from the facts?", anchor=False)
        for column, target in zip(st.columns(2, gap="large"), report.PROBE_TITLES, strict=True):
            with column:
                finding(report.on_probes(trace, target))
                plot(kept(report.probe_lines, trace, target), f"probe_{target}")
    st.caption(literal(f"Made by `{trace.manifest.command}`"))
