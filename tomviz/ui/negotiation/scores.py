"""How well the readers, the decoder and the dials do on held-out dialogues."""

import streamlit as st

from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.scorecard import Scorecard, Task
from tomviz.backends.protocol import ModelSpec
from tomviz.charts.negotiation import accuracy_by_layer, dial_rates, training_loss
from tomviz.evaluation.judging.entrants import Entrant
from tomviz.evaluation.judging.findings import judge_name, on_match
from tomviz.evaluation.negotiation import findings
from tomviz.evaluation.negotiation.request import EvalRequest, methods_for
from tomviz.ui import files, library, view
from tomviz.ui.plots import kept, plot
from tomviz.ui.text import finding, literal

_TASKS = {
    Task.CASINO: "CaSiNo",
    Task.NEGOTIATIONTOM: "NegotiationToM",
    Task.CRAIGSLIST: "CraigslistBargain",
    Task.HINTS: "Unstated needs (model-labelled)",
}


def pick_task(source: str) -> Task:
    default = Task(source) if source in _TASKS else Task.CASINO
    return view.choose(st.selectbox, "Test", "task", _TASKS, default, _TASKS.__getitem__, width=420)


def show_reader(model: ModelSpec, task: Task) -> None:
    if not (card := _card(model, task)):
        return
    compared = findings.compared_metrics(card)
    metric = view.choose(
        st.selectbox, "Measure", "metric", compared, compared[0], findings.metric_name, width=420
    )
    finding(kept(findings.on_reader, card, metric))
    if card.figures["layer"].notna().any():
        plot(kept(accuracy_by_layer, card, metric), "by_layer")
        st.caption(
            "The paper's probe reads one layer's last token. The reader pools each turn and each "
            "mention, at three middle layers. Bands are 95% intervals."
        )
    _show_table(card)


def show_decoder(model: ModelSpec, task: Task) -> None:
    """The scores of this model's decoder, or else of the one that there is."""
    if Method.LATENTQA not in methods_for(task):
        st.caption("The decoder isn't scored on this test.")
        return
    if (name := library.latent_model(model.name)) != model.name:
        model = ModelSpec(name)
    if not (card := _card(model, task, Method.LATENTQA)):
        return
    manifest = library.part(Decoder, name).manifest
    st.markdown(f"**{literal(manifest.model.short_name)}**")
    for metric in findings.compared_metrics(card):
        finding(findings.on_decoder(card, metric))
    files.table(findings.by_depth(card, library.scorecards(name).get(task)), f"{task}-by-depth")
    st.caption(literal(f"The paper's Table 1, with 95% intervals. {findings.on_budget(manifest)}"))
    _show_table(card)
    with st.expander("Its loss in training"):
        plot(training_loss(manifest.losses, manifest.schedule.steps), "decoder_loss")


def show_dials(model: ModelSpec) -> None:
    if card := _card(model, Task.STEERING):
        finding(findings.on_dials(card))
        plot(kept(dial_rates, card), "dial_rates")
        _show_table(card)


def show_judged(model: ModelSpec) -> None:
    """Each method against the plain agent, in the model's fullest contest."""
    own = [contest for contest in library.contests() if contest.manifest.model.name == model.name]
    if contest := max(own, key=lambda contest: contest.manifest.per_label, default=None):
        for entrant in (Entrant.DIALS, Entrant.LATENTQA, Entrant.RANDOM):
            finding(on_match(contest.figures, entrant, Entrant.PLAIN, judge_name(contest)))


def _card(model: ModelSpec, task: Task, method: Method | None = None) -> Scorecard | None:
    card = library.scorecards(model.name, latent=method is Method.LATENTQA).get(task)
    if not card:
        command = EvalRequest(task, model, method=method).command
        st.info(literal(f"This model has no such scores yet. Run `{command}`."))
    return card


def _show_table(card: Scorecard) -> None:
    with st.expander("Every figure, with its 95% interval"):
        files.table(kept(findings.table, card), card.id)
        st.caption(literal(f"From `{card.manifest.command}`. n counts dialogues."))
