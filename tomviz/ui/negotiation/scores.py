"""How well the readers and the dials do on held-out dialogues."""

import streamlit as st

from tomviz.charts.negotiation import accuracy_by_layer, dial_rates
from tomviz.evaluation.negotiation import findings
from tomviz.negotiation.request import flags
from tomviz.results.scorecard import Scorecard, Task
from tomviz.serving.protocol import ModelSpec
from tomviz.ui import library, view
from tomviz.ui.plots import plot
from tomviz.ui.text import finding, literal

_TASKS = {
    Task.CASINO: "CaSiNo",
    Task.NEGOTIATIONTOM: "NegotiationToM",
    Task.CRAIGSLIST: "CraigslistBargain",
    Task.HINTS: "Unstated needs (model-labelled)",
}


def show_reader(model: ModelSpec, source: str) -> None:
    left, right = st.columns(2)
    with left:
        default = Task(source) if source in _TASKS else Task.CASINO
        task = view.choose(st.selectbox, "Test", "task", _TASKS, default, _TASKS.__getitem__)
    if not (card := _card(model, task)):
        return
    compared = card.figures.loc[card.figures["versus"] != "", "metric"].unique()
    with right:
        metric = view.choose(
            st.selectbox, "Measure", "metric", compared, compared[0], findings.metric_name
        )
    finding(findings.on_reader(card, metric))
    if card.figures["layer"].notna().any():
        plot(accuracy_by_layer(card, metric), "by_layer")
        st.caption(
            "The paper's probe reads one layer's last token. The reader pools each turn and each "
            "mention, at three middle layers. Bands are 95% intervals."
        )
    _show_table(card)


def show_dials(model: ModelSpec) -> None:
    if card := _card(model, Task.STEERING):
        finding(findings.on_dials(card))
        plot(dial_rates(card), "dial_rates")
        _show_table(card)


def _card(model: ModelSpec, task: Task) -> Scorecard | None:
    card = library.scorecards(model.name).get(task)
    if not card:
        command = " ".join(["tomviz eval", task, *flags(model)])
        st.info(literal(f"This model has no such scores yet. Run `{command}`."))
    return card


def _show_table(card: Scorecard) -> None:
    with st.expander("Every figure, with its 95% interval"):
        st.dataframe(findings.table(card))
        st.caption(literal(f"From `{card.manifest.command}`. n counts dialogues."))
