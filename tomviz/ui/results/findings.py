"""The findings, each with a way to its evidence."""

from collections.abc import Iterator

import streamlit as st

from tomviz import overview
from tomviz.belief.strongest import strongest
from tomviz.belief.study.result import Study, studies_of
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.negotiation.ultimatum.result import Ultimatums
from tomviz.overview import Finding
from tomviz.ui import library, selection, view
from tomviz.ui.cards import estimate_bars
from tomviz.ui.plots import kept
from tomviz.ui.text import finding, literal

_IN_A_ROW = 3

Deeper = tuple[str, str, dict[str, object]]
"""A button's label, its page, and the choices that it makes there."""


def show() -> None:
    found = list(_findings())
    for start in range(0, len(found), _IN_A_ROW):
        columns = st.columns(_IN_A_ROW, border=True)
        for column, (own, (label, page, choices)) in zip(columns, found[start:], strict=False):
            with column, st.container(gap="small"):
                st.markdown(f"**{literal(own.title)}**")
                st.html(estimate_bars(own.figures, own.spell, own.most))
                finding(own.sentence)
                view.button(label, page, **choices)
    st.caption("Grey bars are controls, and each thin line is a 95% interval.")


def _findings() -> Iterator[tuple[Finding, Deeper]]:
    """The chosen model's where it has them, and otherwise the default model's."""
    now, results = selection.current(), library.results()
    if best := kept(strongest, tuple(results)):
        if best.skill:
            yield (
                kept(overview.on_teaching, best),
                ("See every test", "results", {"part": "accuracy"}),
            )
        yield (
            kept(overview.on_switching, best),
            ("Switch one yourself", "story", {"show": "switch"}),
        )
    if study := now.study or next(iter(studies_of(results, DEFAULT_MODEL)), None):
        yield kept(overview.on_editing, study), ("See every layer", "results", _at(study))
    names = (now.model.stock.name, DEFAULT_MODEL)
    for name in names:
        if card := library.scorecards(name).get("casino"):
            others = tuple(filter(None, [library.scorecards(name, latent=True).get("casino")]))
            yield kept(overview.on_reading, card, others), ("Watch it read", "negotiation", {})
            break
    if card := next(filter(None, (library.scorecards(own).get("steering") for own in names)), None):
        yield kept(overview.on_steering, card), ("Steer it yourself", "chat", {})
    if played := next((one for own in names for one in library.ranked(Ultimatums, own)), None):
        yield (
            kept(overview.on_gaining, played),
            ("See the games", "results", {"part": "tournament"}),
        )


def _at(study: Study) -> dict[str, object]:
    return {"part": "layers", **selection.choices_for(study)}
