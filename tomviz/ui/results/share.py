"""Handing results to other people, and taking in theirs."""

from functools import partial

import streamlit as st

from tomviz.belief.study import findings
from tomviz.belief.study.estimates import errors
from tomviz.belief.study.result import Study, whole_of
from tomviz.store import archives
from tomviz.store.html import as_html
from tomviz.store.result import Result
from tomviz.store.tables import as_csv, result_csv
from tomviz.ui import files, header, library, selection, view
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.text import literal


def show() -> None:
    st.markdown(
        "The address of any page restores its view. Each table has a CSV button, each chart a "
        "button that saves it as SVG, and Chat saves and opens games."
    )
    if not is_public():
        st.subheader("Open someone's result", anchor=False)
        _take_archive()

    header.pick_stories(width=320)
    if study := selection.current().study:
        st.subheader(literal(findings.title(study)), anchor=False)
        st.markdown(
            "The report is one file that opens offline. The zip file opens in another tomviz, and "
            "holds the stories if they are your own."
        )
        study_downloads(study)
    else:
        st.subheader("The chosen study", anchor=False)
        selection.say_no_study()

    st.subheader("Trained weights, scores and other results", anchor=False)
    _other_downloads()


def study_downloads(study: Study) -> None:
    """Each is of the stories that are on show, but for the zip file."""
    whole = whole_of(study)
    name = study.id + f"-{len(study.kept)}-stories" * (study is not whole)
    with st.container(horizontal=True):
        files.download("Report (HTML)", partial(as_html, study), f"{name}.html")
        files.download("Every edit (CSV)", partial(result_csv, study), f"{name}.csv")
        errors_file = f"{name}-errors.csv"
        files.download("Projection error (CSV)", lambda: as_csv(errors(study)), errors_file)
        _archive(whole)
    st.caption(literal(f"Made by `{study.manifest.command}`"))


def _other_downloads() -> None:
    others = {one.id: one for one in library.results() if not isinstance(one, Study)}
    if others:
        chosen = others[view.choose(st.selectbox, "Result", "result", others, next(iter(others)))]
        with st.container(horizontal=True):
            files.download("Report (HTML)", partial(as_html, chosen), f"{chosen.id}.html")
            for table in chosen.frames:
                export = partial(result_csv, chosen, table)
                files.download(f"{table.capitalize()} (CSV)", export, f"{chosen.id}-{table}.csv")
            _archive(chosen)
        st.caption(literal(f"Made by `{chosen.manifest.command}`"))


def _take_archive() -> None:
    files.upload("An exported result's zip file", "bundle", _import, archives.MAX_BYTES)


def _archive(result: Result) -> None:
    name = f"{result.id}.zip"
    files.download("Whole result (zip)", partial(archives.export_result, result), name)


def _import(_name: str, content: bytes) -> None:
    require_host("import a result")
    result = archives.import_result(content)
    if isinstance(result, Study):
        view.remember(**selection.choices_for(result))
    st.toast(literal(f"`{result.id}` is among your results."), icon=":material/check:")
