"""Choosing the studies to set side by side, and the stories to judge them on."""

import streamlit as st

from tomviz.belief.study import comparison
from tomviz.belief.study.estimates import by_target
from tomviz.belief.study.figures import depth_lines
from tomviz.belief.study.result import Study, among
from tomviz.errors import prefixed
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.results.flip_map import pick_projection
from tomviz.ui.text import explaining_failures, finding

_MOST = 6
_AMONG = {
    "all": "All that it first got right",
    "shared": "Those that they share",
    "right": "Where the rewrite is answered rightly",
    "wrong": "Where the rewrite is answered wrongly",
}


def show() -> None:
    finding(
        "Each solid line is how often the paper's edit flips a model's answers, less its control."
    )
    left, right = st.columns([3, 1], gap="large")
    with right:
        studies = _pick_studies()
        kind = pick_projection(*studies)
        studies = pick_among(studies)
    with left:
        plot(kept(depth_lines, studies, kind), "depth")
    st.caption(
        "Bands are 95% intervals. Dotted lines aim at another story's view, which can't hold this "
        "story's answer. Each layer has the α that was chosen for it on other stories."
    )
    files.small_table(kept(comparison.overview, studies, kind).reset_index(), "studies")
    for caution in comparison.on_controls(studies):
        finding(caution)
    if len(studies) > 1:
        with st.expander("Do they differ on the same stories?"):
            for sentence in kept(comparison.on_pairs, studies, kind):
                finding(sentence)


def _pick_studies() -> tuple[Study, ...]:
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
    with explaining_failures(), prefixed("All the stories are shown."):
        choice = view.choose(st.selectbox, "Count", "among", titles, "all", titles.__getitem__)
        return kept(_narrowed, studies, choice)
    return studies


def _narrowed(studies: tuple[Study, ...], choice: str) -> tuple[Study, ...]:
    if choice == "all":
        return studies
    if choice == "shared":
        return tuple(among(study, comparison.shared_stories(studies)) for study in studies)
    return tuple(among(study, by_target(study)[choice == "right"]) for study in studies)
