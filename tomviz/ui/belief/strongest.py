"""The strongest result, as Findings and the tour open on it."""

import streamlit as st

from tomviz.belief.accuracy.report import accuracy_bars, with_guessing
from tomviz.belief.strongest import Strongest, strongest
from tomviz.belief.switch.report import on_switch, switch_bars
from tomviz.core import style
from tomviz.core.model import short_name, split_name
from tomviz.core.style import rate_bars
from tomviz.ui import library, sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal


def found() -> Strongest | None:
    return kept(strongest, tuple(library.results()))


def show(best: Strongest) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("A small model can pass a belief test", anchor=False)
        finding(best.on_skill, best.on_shortcuts, best.on_prose)
        if best.skill:
            _plot_skill(best)
        if best.shortcuts:
            st.caption("The shortcut test, by what the answer turns on:")
            plot(kept(accuracy_bars, best.shortcuts, ("kind",)), "shortcuts")
    with right:
        st.subheader("One direction switches its answer", anchor=False)
        finding(on_switch(best.switch))
        plot(kept(switch_bars, best.switch), "switch")
    if claim := best.on_claim:
        st.info(literal(f"What does it mean for the paper's claim? {claim}"))
    try_it(best)


def _plot_skill(best: Strongest) -> None:
    bars = (
        (short_name(name), own, style.TRUE_BELIEF if split_name(name)[1] else style.CONTROL)
        for name, own in best.skill.items()
    )
    plot(with_guessing(rate_bars(bars, "Both endings right")), "skill")


def try_it(best: Strongest) -> None:
    """Buttons that open the live pages on that model. Visitors can't choose one."""
    model = best.switch.manifest.model.name
    if is_public() and model != sidebar.selection().model.name:
        return
    with st.container(horizontal=True):
        for label, page in (("Switch its answer yourself", "tune"), ("See where it is", "trace")):
            if st.button(label, type="primary" if page == "tune" else "secondary"):
                view.remember(model="" if is_public() else model, edit="switch")
                st.switch_page(f"pages/{page}.py")
