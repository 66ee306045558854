"""Making or importing a concept."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tomviz.concepts import vector_files
from tomviz.concepts.activations import Pooling
from tomviz.concepts.collection import MAX_NAME, checked_name
from tomviz.concepts.drafting import as_typed, draft_pairs
from tomviz.concepts.pairs import ENOUGH, EXAMPLES, parse_contrast_file
from tomviz.concepts.run import ConceptRequest, Method, name_for
from tomviz.concepts.trials import questions_in
from tomviz.data.files import MAX_FILE_BYTES
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.ui import files, jobs, models, view
from tomviz.ui.hosting import require_host
from tomviz.ui.text import explaining_failures, literal

_METHODS = {
    Method.LIKELIHOOD: "Trained on the likelihood",
    Method.MEAN: "Mean difference",
    Method.PCA: "PCA",
}
_POOLINGS = {Pooling.MEAN: "The mean of all", Pooling.LAST: "The last"}
_HEADER = "positive | negative\n"
_TYPED = "my concept.csv"  # what a command would call them


def show(worker: Worker | None) -> None:
    _offer_draft(worker)
    with st.form("pairs", border=False):
        st.session_state.setdefault("pairs_text", _HEADER)
        typed = st.text_area(
            f"Type {ENOUGH} or more pairs, one to a line",
            height=200,
            key="pairs_text",
            help="The positive text has the concept, and the negative one lacks it. Add a `prompt` "
            "column if they are replies. The first line may name the sides: `formal | casual`.",
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Its name", max_chars=MAX_NAME, key="concept_name")
            is_sent = st.form_submit_button("Fit it", type="primary", disabled=not worker)
        with st.expander("A file of pairs, your own prompts, and settings"):
            file = st.file_uploader(
                "Upload pairs or labelled texts",
                key="pairs_file",
                max_upload_size=MAX_FILE_BYTES // 10**6,
                help="CSV, Excel, JSON or JSON Lines, also as CAA and repeng have them.",
            )
            positive = st.text_input(
                "The positive label",
                key="concept_positive",
                placeholder="Optional",
                help="The label, or the column, whose texts have the concept.",
            )
            prompts = st.text_area(
                "Prompts to try it on, one to a line",
                key="concept_prompts",
                placeholder="What is the capital of Peru? | Lima",
                help="After a `|`, give words of which a right answer needs one.",
            )
            method = st.selectbox("The vector", _METHODS, format_func=_METHODS.__getitem__)
            tokens = st.selectbox("The tokens", _POOLINGS, format_func=_POOLINGS.__getitem__)
            last = worker.wait().model.n_layers - 1 if worker else None
            layer = st.number_input("The layer", 0, last, None, placeholder="Chosen on replies")
            greedy = st.checkbox("Always take the likeliest word")
    if worker and (chosen := _chosen(typed, file, is_sent)):
        with explaining_failures():
            source, content = chosen
            contrasts = parse_contrast_file(content, positive or None)
            called = checked_name(name or name_for(contrasts, source))
            settings = method, tokens, layer, greedy, questions_in(prompts.splitlines())
            _fit(worker, ConceptRequest(called, worker.spec, contrasts, source, *settings))
    with st.expander("Import a concept"):
        _offer_import(worker)
    files.download("An example file", (EXAMPLES / "warm.csv").read_bytes, "warm.csv", "tertiary")


def _offer_draft(worker: Worker | None) -> None:
    """The draft goes below any pairs that are there already."""
    with st.form("drafting", border=False).container(horizontal=True, vertical_alignment="bottom"):
        description = st.text_input(
            "Start from a few words", key="concept_words", placeholder="formal, not casual"
        )
        is_sent = st.form_submit_button("Draft pairs", disabled=not worker)
    if is_sent and worker:
        with explaining_failures(), st.spinner("The model is drafting pairs"):
            drafted = draft_pairs(models.client(worker), description)
            typed = st.session_state.get("pairs_text", "").strip() or _HEADER.strip()
            st.session_state["pairs_text"] = f"{typed}\n{as_typed(drafted).removeprefix(_HEADER)}"
            st.session_state["concept_name"] = st.session_state.get("concept_name") or drafted.name
            st.caption("A small model drafted these. Mend or delete any that miss the point.")


def _chosen(typed: str, file: UploadedFile | None, is_sent: bool) -> tuple[str, bytes] | None:
    """The name and the content of what to fit. Given both kinds, it asks which is meant."""
    given = {"the typed pairs": (_TYPED, typed.encode())}
    if file:
        uploaded = {f"the file {file.name}": (file.name, file.getvalue())}
        given = uploaded if typed.strip() in _HEADER else given | uploaded
    if not is_sent:
        return given.get(st.session_state.pop("pairs_meant", ""))
    if len(given) == 1:
        return given.popitem()[1]
    st.info("There are typed pairs, and a file too. Which do you mean?")
    with st.container(horizontal=True):
        for title in given:
            meant = {"pairs_meant": title}
            st.button(literal(f"Fit {title}"), on_click=st.session_state.update, args=(meant,))
    return None


def _fit(worker: Worker, request: ConceptRequest) -> None:
    """The page turns to the new concept when it is ready, unless the user picks another."""
    jobs.start(request)
    view.remember(concept=request.folder(worker.wait().model).name)


def _offer_import(worker: Worker | None) -> None:
    with st.form("vector", border=False):
        file = st.file_uploader(
            "A concept's zip, a safetensors vector or a GGUF control vector",
            key="vector_file",
            max_upload_size=vector_files.MAX_BYTES // 10**6,
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            scale = st.number_input(
                "Its scale",
                value=None,
                step=1.0,
                format="%g",
                key="vector_scale",
                placeholder="Automatic",
                help="What the vector is multiplied by. Left empty, that is 1, except that vectors "
                "of length 1, such as repeng's, are sized to push as hard as a fitted concept.",
            )
            is_sent = st.form_submit_button("Import it", disabled=not worker)
    if is_sent and worker:
        with explaining_failures():
            require_host("import a concept")
            if not file:
                raise TomvizError("Choose the file to import first.")
            client = models.client(worker)
            found = vector_files.import_concept(file.name, file.getvalue(), client, scale=scale)
            view.remember(concept=found.id)
