"""How well the probes, the decoder and the dials do on held-out dialogues."""

import streamlit as st

from tomviz.core.style import loss_line
from tomviz.engine.protocol import ModelSpec
from tomviz.evaluation import report
from tomviz.evaluation.judge.report import judge_name, on_match
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.methods.latentqa import on_budget
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.result import Scorecard
from tomviz.evaluation.task import TASKS, ReadingTask
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal


def pick_task(source: str) -> str:
    titles = {name: task.title for name, task in TASKS.items() if isinstance(task, ReadingTask)}
    default = source if source in titles else next(iter(titles))
    return view.choose(st.selectbox, "Test", "task", titles, default, titles.__getitem__, width=420)


def show_probes(model: ModelSpec, task: str) -> None:
    if not (card := _card(model, task)):
        return
    compared = report.compared_metrics(card)
    metric = view.choose(
        st.selectbox, "Measure", "metric", compared, compared[0], report.metric_name, width=420
    )
    finding(kept(report.on_method, card, metric))
    if metric.startswith("intent"):
        st.caption(report.THRESHOLDED)
    if card.figures["layer"].notna().any():
        plot(kept(report.accuracy_by_layer, card, metric), "by_layer")
        st.caption(
            "The paper's probe reads one layer's last token. Our probes pool each turn and each "
            "mention, at three middle layers. Bands are 95% intervals."
        )
    _show_table(card)


def show_decoder(model: ModelSpec, task: str) -> None:
    """The scores of this model's decoder, or else of the one that there is."""
    if not METHODS["latentqa"].needs(TASKS[task]):
        st.caption("The decoder isn't scored on this test.")
        return
    if (name := library.latent_model(model.name, TASKS[task].scenario)) != model.name:
        model = ModelSpec(name)
    if not (card := _card(model, task, "latentqa")):
        return
    manifest = library.trained(Decoder, name).manifest
    st.markdown(f"**{literal(manifest.model.short_name)}**")
    for metric in report.compared_metrics(card):
        finding(report.on_method(card, metric))
    files.table(report.by_depth(card, library.scorecards(name).get(task)), f"{task}-by-depth")
    st.caption(literal(f"The paper's Table 1, with 95% intervals. {on_budget(manifest)}"))
    _show_table(card)
    with st.expander("Its loss in training"):
        plot(loss_line(manifest.losses), "decoder_loss")


def show_dials(model: ModelSpec) -> None:
    if card := _card(model, "steering"):
        finding(report.on_dials(card))
        plot(kept(report.dial_rates, card), "dial_rates")
        _show_table(card)


def show_judged(model: ModelSpec) -> None:
    """Each method against the plain agent, in the model's fullest comparison."""
    for fullest in library.ranked(Comparison, model.name)[:1]:
        for name in ("dials", "latentqa", "random"):
            finding(on_match(fullest.figures, name, "plain", judge_name(fullest)))


def _card(model: ModelSpec, task: str, method: str | None = None) -> Scorecard | None:
    card = library.scorecards(model.name, latent=method == "latentqa").get(task)
    if not card:
        command = EvalRequest(task, model, method=method, by_layer=True).command
        st.info(literal(f"This model has no such scores yet. Run `{command}`."))
    return card


def _show_table(card: Scorecard) -> None:
    with st.expander("Every figure, with its 95% interval"):
        files.table(kept(report.table, card), card.id)
        st.caption(literal(f"From `{card.manifest.command}`. n counts dialogues."))
