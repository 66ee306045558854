"""Files going out of a page and coming in."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st

from tomviz.data.files import MAX_FILE_BYTES
from tomviz.errors import TomvizError
from tomviz.store.tables import as_csv
from tomviz.ui.templates import Form
from tomviz.ui.text import literal

_FORMS = {
    Form.CSV: "CSV",
    Form.TSV: "TSV",
    Form.EXCEL: "Excel",
    Form.JSON: "JSON",
    Form.TEXT: "Text",
}


def download(
    label: str,
    make: Callable[[], bytes | str],
    name: str,
    look: Literal["secondary", "tertiary"] = "secondary",
    **settings: Any,
) -> None:
    """The file is made only when it is asked for, in a thread that has no session."""
    settings |= {"key": f"download_{name}", "icon": ":material/download:", "on_click": "ignore"}
    st.download_button(label, make, name, type=look, **settings)


def table(rows: pd.DataFrame, name: str, **settings: Any) -> Any:
    """Show it with a button for a CSV file. Streamlit's own would let a cell run as a formula."""
    with st.container(gap=None):
        shown = st.dataframe(rows, **settings)
        whole = rows if settings.get("hide_index") else rows.reset_index()
        download("CSV", partial(as_csv, whole), f"{name}.csv", "tertiary")
    return shown


def small_table(rows: pd.DataFrame, name: str) -> None:
    """A few rows as plain HTML, whose cells wrap and which is quicker to redraw than a grid."""
    with st.container(gap=None):
        st.html(rows.to_html(index=False, border=0, classes="tv-table"))
        download("CSV", partial(as_csv, rows), f"{name}.csv", "tertiary")


def templates(name: str, make: Callable[[Form], bytes]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Start from a template:", width="content")
        for form, title in _FORMS.items():
            download(title, partial(make, form), f"{name}.{form}", "tertiary")


def upload(
    label: str,
    key: str,
    take: Callable[[str, bytes], object],
    limit: int = MAX_FILE_BYTES,
    **settings: Any,
) -> None:
    """`take` gets each new file's name and content once. If it refuses, nothing has changed."""

    def receive() -> None:
        st.session_state.pop(f"{key}_fault", None)
        try:
            if file := st.session_state[key]:
                take(file.name, file.getvalue())
        except TomvizError as error:
            st.session_state[f"{key}_fault"] = str(error)

    limit //= 10**6
    st.file_uploader(label, key=key, on_change=receive, max_upload_size=limit, **settings)
    if fault := fault_of(key):
        st.error(literal(fault))


def fault_of(key: str) -> str | None:
    """Why the file that is in that uploader was refused, if it was."""
    return st.session_state.get(f"{key}_fault") if st.session_state.get(key) else None
