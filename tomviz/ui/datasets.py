"""Offering a dataset that isn't here yet."""

from collections.abc import Callable

import streamlit as st

from tomviz.data.downloads import DATASETS, download
from tomviz.ui.hosting import is_public, require_host
from tomviz.ui.text import explaining_failures


def offer(name: str, meanwhile: str, then: Callable[[], object] = lambda: None) -> None:
    dataset = DATASETS[name]
    st.info(
        f"This page needs the text of {dataset.title} ({dataset.credit}; licence: "
        f"{dataset.licence}), which isn't here yet. {meanwhile}"
        + f" Ask the host to run `tomviz data {name}`."
        * is_public()
    )
    if not is_public():
        download_button(name, "page", then)


def download_button(name: str, place: str, then: Callable[[], object]) -> None:
    if st.button(
        f"Download {DATASETS[name].title}",
        key=f"download_{place}",
        type="primary" if place == "page" else "secondary",
        icon=":material/download:",
    ):
        with explaining_failures():
            require_host("download a dataset")
            with st.spinner("Downloading"):
                download(name)
            then()
            st.rerun()
