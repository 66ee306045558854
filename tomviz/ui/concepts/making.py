"""Typing or uploading contrast pairs, and importing a vector."""

from pathlib import Path

import streamlit as st

from tomviz.concepts.collection import MAX_NAME
from tomviz.concepts.fitting import ConceptRequest, fit_concept
from tomviz.concepts.reading import Pooling
from tomviz.concepts.vectors import Method
from tomviz.data.contrasts import ENOUGH, EXAMPLES, parse_contrast_file
from tomviz.data.files import MAX_FILE_BYTES
from tomviz.errors import TomvizError
from tomviz.reports import vector_files
from tomviz.runtime.supervisor import Worker
from tomviz.ui import files, models, view
from tomviz.ui.hosting import require_host
from tomviz.ui.text import explaining_failures

_METHODS = {
    Method.LIKELIHOOD: "Trained on the likelihood",
    Method.MEAN: "Mean difference",
    Method.PCA: "PCA",
}
_POOLINGS = {Pooling.MEAN: "The mean of all", Pooling.LAST: "The last"}
_HEADER = "positive | negative\n"


def show(worker: Worker | None) -> None:
    with st.form("pairs", border=False):
        left, right = st.columns([3, 2], gap="large")
        typed = left.text_area(
            f"Type {ENOUGH} or more pairs, one to a line",
            _HEADER,
            height=240,
            key="pairs_text",
            help="The positive text has the concept, and the negative one lacks it. Add a `prompt` "
            "column if they are replies.",
        )
        file = right.file_uploader(
            "Or upload pairs or labelled texts",
            key="pairs_file",
            max_upload_size=MAX_FILE_BYTES // 10**6,
            help="CSV, Excel, JSON or JSON Lines, also as CAA and repeng have them.",
        )
        name = right.text_input("Its name", max_chars=MAX_NAME, key="concept_name")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            method = st.selectbox("The vector", _METHODS, format_func=_METHODS.__getitem__)
            tokens = st.selectbox("The tokens", _POOLINGS, format_func=_POOLINGS.__getitem__)
            is_sent = st.form_submit_button("Fit it", type="primary", disabled=not worker)
    if is_sent and worker:
        with explaining_failures():
            source = file.name if file else "pairs.csv"
            contrasts = parse_contrast_file(file.getvalue() if file else typed.encode())
            called = name or (Path(source).stem[:MAX_NAME] if file else "my concept")
            _fit(worker, ConceptRequest(called, contrasts, source, method, tokens))
    files.download("An example file", (EXAMPLES / "warm.csv").read_bytes, "warm.csv", "tertiary")
    files.upload(
        "Or import a concept's zip, a safetensors vector or a GGUF control vector",
        "vector_file",
        lambda file_name, content: _import(worker, file_name, content),
        vector_files.MAX_BYTES,
    )


def _fit(worker: Worker, request: ConceptRequest) -> None:
    require_host("make a concept")
    bar = st.progress(0.0)
    concept = fit_concept(
        models.client(worker), request, lambda now: bar.progress(now.fraction, now.stage)
    )
    bar.empty()
    view.remember(concept=concept.id)


def _import(worker: Worker | None, name: str, content: bytes) -> None:
    require_host("import a concept")
    if not worker:
        raise TomvizError("Wait for the model, which the vector must fit, and upload it again.")
    view.remember(concept=vector_files.import_concept(name, content, worker.wait().model).id)
