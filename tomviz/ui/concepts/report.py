"""Whether a concept works, beside its controls."""

import streamlit as st

from tomviz.concepts import report as charts
from tomviz.concepts.report import Findings
from tomviz.concepts.result import Concept
from tomviz.ui import files
from tomviz.ui.plots import plot
from tomviz.ui.text import finding, literal


def show(concept: Concept) -> None:
    if not concept.manifest.fitting:
        st.info("It was imported or combined, so it has no probe, and nothing here has tested it.")
        return
    report = Findings(concept)
    for note in report.fitting.notes:
        st.warning(literal(note))
    left, right = st.columns(2, gap="large")
    with left:
        finding(report.on_reading)
        plot(charts.accuracy_by_layer(report), "accuracy")
    with right, st.container(key="outcome"):
        finding(report.on_steering)
        plot(charts.dose_response(report), "dose")
    finding(report.on_fluency)
    files.small_table(report.samples, "replies")
    with st.expander("Each test pair's shift, the worst first"):
        files.table(report.spread.round(2), "spread", hide_index=True)
