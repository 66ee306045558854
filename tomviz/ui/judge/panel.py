"""Having a service's models judge the same replies, once the user has seen what it takes."""

import streamlit as st

from tomviz.engine import service
from tomviz.engine.protocol import ModelSpec
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import JudgeRequest, calls_needed
from tomviz.ui import jobs
from tomviz.ui.text import explaining_failures


def show(comparison: Comparison) -> None:
    if not service.is_set_up():
        st.info(
            "Language models can judge these replies through any OpenAI-compatible service. Set "
            "`OPENAI_API_KEY`, or `OPENAI_BASE_URL` for a local server, and start tomviz again."
        )
        return
    names = st.text_input("Judges", placeholder="The service's models, with commas between")
    if judges := tuple(dict.fromkeys(names.replace(",", " ").split())):
        manifest = comparison.manifest
        request = JudgeRequest(ModelSpec.of(manifest.model), manifest.per_label, judges)
        with explaining_failures():
            calls = calls_needed(comparison, judges)
            st.button(f"Send {calls:,} requests", on_click=jobs.start, args=(request,))
    st.caption(
        "Each judge sees each pair in both orders, with the human's turn and no method's name. "
        "Answers are cached. The result joins the list at the top of the page."
    )
    jobs.job_list(JudgeRequest)
