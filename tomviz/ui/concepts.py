"""Making or importing a concept, reading its report, trying it out and keeping it."""

from functools import partial
from html import escape

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tomviz.concepts import activations, vector_files
from tomviz.concepts.activations import Pooling
from tomviz.concepts.collection import MAX_NAME, checked_name, delete, renamed
from tomviz.concepts.pairs import ENOUGH, EXAMPLES, parse_contrast_file
from tomviz.concepts.report import Findings, accuracy_by_layer, dose_response
from tomviz.concepts.result import Concept
from tomviz.concepts.run import ConceptRequest, Method, name_for
from tomviz.concepts.vector_files import export_concept
from tomviz.core import style
from tomviz.data.files import MAX_FILE_BYTES
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.catalogue import is_shipped
from tomviz.ui import concept_dials, confirmation, files, jobs, library, models, view
from tomviz.ui.belief.cards import bar
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.plots import plot
from tomviz.ui.text import explaining_failures, finding, literal

_METHODS = {
    Method.LIKELIHOOD: "Trained on the likelihood",
    Method.MEAN: "Mean difference",
    Method.PCA: "PCA",
}
_POOLINGS = {Pooling.MEAN: "The mean of all", Pooling.LAST: "The last"}
_HEADER = "positive | negative\n"
_TYPED = "my concept.csv"  # what a command would call them
_FORMS = {".zip": "Whole concept", ".safetensors": "Vector", ".gguf": "For llama.cpp"}


def show_form(worker: Worker | None) -> None:
    with st.form("pairs", border=False):
        left, right = st.columns([3, 2], gap="large")
        typed = left.text_area(
            f"Type {ENOUGH} or more pairs, one to a line",
            _HEADER,
            height=240,
            key="pairs_text",
            help="The positive text has the concept, and the negative one lacks it. Add a `prompt` "
            "column if they are replies. The first line may name the sides: `formal | casual`.",
        )
        file = right.file_uploader(
            "Or upload pairs or labelled texts",
            key="pairs_file",
            max_upload_size=MAX_FILE_BYTES // 10**6,
            help="CSV, Excel, JSON or JSON Lines, also as CAA and repeng have them.",
        )
        with right.container(horizontal=True):
            name = st.text_input("Its name", max_chars=MAX_NAME, key="concept_name")
            positive = st.text_input(
                "The positive label",
                key="concept_positive",
                placeholder="Optional",
                help="The label, or the column, whose texts have the concept.",
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            method = st.selectbox("The vector", _METHODS, format_func=_METHODS.__getitem__)
            tokens = st.selectbox("The tokens", _POOLINGS, format_func=_POOLINGS.__getitem__)
            is_sent = st.form_submit_button("Fit it", type="primary", disabled=not worker)
    if worker and (chosen := _chosen(typed, file, is_sent)):
        with explaining_failures():
            source, content = chosen
            contrasts = parse_contrast_file(content, positive or None)
            called = checked_name(name or name_for(contrasts, source))
            _fit(worker, ConceptRequest(called, worker.spec, contrasts, source, method, tokens))
    files.download("An example file", (EXAMPLES / "warm.csv").read_bytes, "warm.csv", "tertiary")
    _offer_import(worker)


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
        left, right = st.columns([3, 2], gap="large", vertical_alignment="bottom")
        file = left.file_uploader(
            "Or import a concept's zip, a safetensors vector or a GGUF control vector",
            key="vector_file",
            max_upload_size=vector_files.MAX_BYTES // 10**6,
        )
        with right.container(horizontal=True, vertical_alignment="bottom"):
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


def show_report(concept: Concept) -> None:
    if not concept.manifest.fitting:
        st.info("It was imported or combined, so it has no probe, and nothing here has tested it.")
        return
    report = Findings(concept)
    for note in report.fitting.notes:
        st.warning(literal(note))
    left, right = st.columns(2, gap="large")
    with left:
        finding(report.on_reading)
        plot(accuracy_by_layer(report), "accuracy")
    with right, st.container(key="outcome"):
        finding(report.on_steering)
        plot(dose_response(report), "dose")
    finding(report.on_fluency)
    files.small_table(report.samples, "replies")
    with st.expander("Each test pair's shift, the worst first"):
        files.table(report.spread.round(2), "spread", hide_index=True)


def try_out(worker: Worker, concept: Concept) -> None:
    st.subheader("Try it", anchor=False)
    if concept.pairs is not None:
        pair = concept.pairs.iloc[0]
        usual, key = f"{pair['negative']} {pair['positive']}", f"text_{concept.id}"
        text = st.text_area("Any text", usual, 80, activations.MAX_CHARACTERS, key)
        with explaining_failures():
            _colour(worker, concept, text)
    if st.button("Steer a conversation by it", icon=":material/forum:"):
        concept_dials.remember({concept.id: 1.0})
        view.remember(talk="free")
        st.switch_page("pages/chat.py")


def _colour(worker: Worker, concept: Concept, text: str) -> None:
    client = models.client(worker)
    spans = (
        f'<span title="{score:.0%}" style="--score: {score:.2f}">{escape(token)}</span>'
        for token, score in activations.by_token(client, concept, text).itertuples(index=False)
    )
    whole = bar("The whole text", activations.score(client, concept, text), style.MAIN)
    st.html(f'<p class="tv-script tv-scored">{"".join(spans)}</p>{whole}')
    st.caption("The stronger a token's colour, the more the probe reads the concept in it.")


def pick(model: ModelSpec) -> Concept | None:
    if not (own := {one.id: one for one in library.ranked(Concept, model.name)}):
        st.info("This model has no concepts yet.")
        return None
    names = {name: one.manifest.name for name, one in own.items()}
    latest = next(iter(own))
    return own[view.choose(st.selectbox, "Concept", "concept", own, latest, names.__getitem__)]


def offer_files(concept: Concept) -> None:
    st.subheader("Keep it", anchor=False)
    with st.container(horizontal=True):
        for suffix, title in _FORMS.items():
            is_unfit = suffix == ".gguf" and 0 in concept.direction
            export, name = partial(export_concept, concept, suffix), f"{concept.id}{suffix}"
            files.download(f"{title} ({suffix[1:]})", export, name, disabled=is_unfit)
        if not is_public():
            _rename(concept)
            if not is_shipped(concept):
                _delete(concept)
    st.caption(literal(f"Made by `{concept.manifest.command}`"))


def _delete(concept: Concept) -> None:
    name, act = concept.manifest.name, partial(delete, concept)
    key = f"delete_{concept.id}"
    confirmation.ask("Delete", f"Delete “{name}” for good", key, act, f"Deleted “{name}”.")


def _rename(concept: Concept) -> None:
    with st.popover("Rename"), st.form(f"rename_{concept.id}", border=False), explaining_failures():
        name = st.text_input("New name", concept.manifest.name, MAX_NAME)
        if st.form_submit_button("Rename it"):
            renamed(concept, name)
            st.rerun()
