"""Choosing the studies to set side by side, and the stories to judge them on."""

import streamlit as st

from tomviz.belief.study import comparison
from tomviz.belief.study.estimates import by_target
from tomviz.belief.study.result import Study, among
from tomviz.belief.switch import report
from tomviz.belief.switch.result import Switch
from tomviz.errors import prefixed
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept
from tomviz.ui.text import explaining_failures, finding

_MOST = 6
_AMONG = {
    "all": "All kept stories",
    "shared": "Shared stories",
    "right": "Target view right",
    "wrong": "Target view wrong",
}


def pick_studies() -> tuple[Study, ...]:
    """It opens on the studies that have every control. With none chosen, it ends the page."""
    studies = {study.id: study for study in library.every(Study)}
    titles = dict(zip(studies, comparison.names_of(list(studies.values())), strict=True))
    of_bigtom = [key for key, own in studies.items() if own.manifest.data.source == "bigtom"]
    usual = [key for key in of_bigtom if studies[key].has_donors] or of_bigtom
    chosen = view.choose_several(
        "Studies", "studies", titles, usual[:_MOST], max_selections=_MOST, wrap=True
    )
    if not chosen:
        st.info("Choose some studies. The others are paired with the first.")
        st.stop()
    return tuple(studies[key] for key in chosen)


def pick_among(studies: tuple[Study, ...]) -> tuple[Study, ...]:
    """The studies, narrowed to the chosen stories. Where too few are left, say so and keep all."""
    titles = {key: own for key, own in _AMONG.items() if key != "shared" or len(studies) > 1}
    with explaining_failures(), prefixed("All kept stories are shown."):
        return kept(_narrowed, studies, view.tab("Stories", "among", titles))
    return studies


def switches() -> None:
    if found := tuple(library.every(Switch)):
        st.subheader("Which of them has a switch?", anchor=False)
        files.table(kept(report.overview, found), "switches")
        finding(*report.on_twins(found))


def _narrowed(studies: tuple[Study, ...], choice: str) -> tuple[Study, ...]:
    if choice == "all":
        return studies
    if choice == "shared":
        return tuple(among(study, comparison.shared_stories(studies)) for study in studies)
    return tuple(among(study, by_target(study)[choice == "right"]) for study in studies)
