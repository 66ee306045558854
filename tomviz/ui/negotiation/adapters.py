"""Steering by LatentQA in Chat: choosing it, and training an adapter of one's own."""

import streamlit as st

from tomviz.agent.chat import Chat, Controls
from tomviz.agent.speech import Steerer
from tomviz.backends import openai
from tomviz.backends.protocol import ModelSpec
from tomviz.latentqa.aims import AIMS, aim_of, in_words
from tomviz.latentqa.planner import plan_aim
from tomviz.steering.lora import AdapterSet
from tomviz.training.request import Part, TrainRequest
from tomviz.ui import jobs, library, sidebar, view
from tomviz.ui.hosting import is_public
from tomviz.ui.negotiation import switch
from tomviz.ui.text import explaining_failures, literal

_NAMES = {Steerer.DIALS: "Dials", Steerer.LATENTQA: "LatentQA"}
_EXAMPLE = AIMS["desire:water"]


def in_force() -> tuple[Steerer, tuple[str, ...]]:
    """The steering method, and the user's own adapters that are turned on."""
    rack = library.rack(sidebar.selection().model.name)
    if not rack or view.chosen("steerer", Steerer, Steerer.DIALS) is Steerer.DIALS:
        return Steerer.DIALS, ()
    own = view.chosen("own", rack.own, None)
    return Steerer.LATENTQA, (own,) if own else ()


def pick_steerer(model: ModelSpec, now: Controls) -> None:
    if not (rack := library.rack(model.name)):
        switch.offer(model.name, "steer by LatentQA", steerer=Steerer.LATENTQA)
        return
    view.choose(
        st.segmented_control,
        "Method",
        "steerer",
        Steerer,
        Steerer.DIALS,
        _NAMES.__getitem__,
        required=True,
        help="Dials add learned vectors to the activations. LatentQA turns on adapters, each "
        "trained until a decoder reading the activations gives the wanted answer.",
    )
    if now.steerer is Steerer.LATENTQA and (lacking := rack.lacking(AIMS)):
        st.caption(literal(f"These have no adapter yet, and do nothing: {', '.join(lacking)}."))


def show_own(model: ModelSpec, chat: Chat, now: Controls) -> None:
    if is_public() or not (now.steerer is Steerer.LATENTQA and (rack := library.rack(model.name))):
        return
    with st.expander("Your own question and answer"):
        if rack.own:
            _pick_own(rack)
        if openai.is_set_up():
            _plan(chat)
        _train(model)
    jobs.job_list(TrainRequest)


def _pick_own(rack: AdapterSet) -> None:
    def describe(name: str | None) -> str:
        return in_words(rack.own[name].manifest.aim.answer) if name else "None"

    name = view.choose(st.selectbox, "Also steer toward", "own", (None, *rack.own), None, describe)
    if name:
        first, *_, last = rack.own[name].manifest.losses * 2
        st.caption(f"In training, the decoder's loss on it went from {first:.2f} to {last:.2f}.")


def _plan(chat: Chat) -> None:
    with st.form("plan", border=False):
        planner = st.text_input(
            "A planner, by its name at your service",
            key="planner",
            help="The conversation is sent to the service, whose model writes the pair below.",
        )
        if st.form_submit_button("Have it write the pair"):
            with explaining_failures(), st.spinner("Asking the planner"):
                aim = plan_aim(planner.strip(), chat.turns)
                st.session_state["own_question"] = in_words(aim.question)
                st.session_state["own_answer"] = in_words(aim.answer)


def _train(model: ModelSpec) -> None:
    with st.form("own", border=False):
        question = st.text_input(
            "Question", key="own_question", placeholder=in_words(_EXAMPLE.question)
        )
        answer = st.text_input(
            "Wanted answer", key="own_answer", placeholder=in_words(_EXAMPLE.answer)
        )
        st.caption(
            "Call the speakers “the agent” and “the user”. A pair that is far from the decoder's "
            "own kinds of question may steer toward nothing in particular."
        )
        if st.form_submit_button("Train it in the background"):
            with explaining_failures():
                jobs.start(TrainRequest(Part.ADAPTER, model, aim=aim_of(question, answer)))
