"""Choosing Chat's steering method, finding a decoder for it, and training one's own adapter."""

import shlex
from pathlib import Path

import streamlit as st

from tomviz.engine import service
from tomviz.engine.protocol import ModelSpec
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.latentqa.aims import aim_of, aims_for, in_words, plan_aim
from tomviz.negotiation.latentqa.result import AimAdapter
from tomviz.negotiation.parts.run import Trainable, TrainRequest
from tomviz.negotiation.scenarios.scenario import Scenario
from tomviz.negotiation.steering import DEFAULT_METHOD, LORA, METHODS, title_of
from tomviz.ui import jobs, library, selection, view
from tomviz.ui.hosting import is_public
from tomviz.ui.text import explaining_failures, literal


def in_force(scenario: Scenario) -> tuple[str, tuple[str, ...]]:
    """The steering method's name, and the user's own adapters that are turned on."""
    adapters = library.adapters(selection.stock_model().name, scenario)
    name = view.chosen("steerer", _usable(adapters is not None), DEFAULT_METHOD)
    own = adapters and METHODS[name].needs_adapters and view.chosen("own", _own(adapters), None)
    return name, (own,) if own else ()


def pick_method(model: ModelSpec, chat: Negotiation) -> None:
    adapters = library.adapters(model.name, chat.scenario)
    names = _usable(adapters is not None)
    settings = {"required": True, "help": " ".join(METHODS[name].about for name in names)}
    name = view.choose(
        st.segmented_control, "Method", "steerer", names, DEFAULT_METHOD, title_of, **settings
    )
    if adapters is None:
        offer_decoder(model.name, chat.scenario, "steer by LatentQA", steerer=LORA.name)
    elif METHODS[name].needs_adapters:
        _explain_lacking([label for label in aims_for(chat.scenario) if label not in adapters])
        if not is_public():
            _show_own(model, chat, _own(adapters))


def _usable(has_decoder: bool) -> list[str]:
    names = [name for name, method in METHODS.items() if has_decoder or not method.needs_adapters]
    return sorted(names, key=lambda name: name != DEFAULT_METHOD)


def _own(adapters: dict[str, AimAdapter]) -> dict[str, AimAdapter]:
    return {name: adapter for name, adapter in adapters.items() if not adapter.manifest.aim.label}


def _explain_lacking(labels: list[str]) -> None:
    if labels:
        remedy = "Each is trained when a reply first needs it, and kept. To train all now, run"
        remedy = "To use those, ask the host to run" if is_public() else remedy
        st.caption(
            f"Dials with no adapter yet: {len(labels)}. {remedy} `tomviz train adapter`.",
            help=literal(", ".join(labels)),
        )


def _show_own(model: ModelSpec, chat: Negotiation, own: dict[str, AimAdapter]) -> None:
    with st.expander("Your own question and answer"):
        if own:
            _pick_own(own)
        if service.is_set_up():
            _plan(chat)
        _train(model, chat.scenario)


def _pick_own(own: dict[str, AimAdapter]) -> None:
    def describe(name: str | None) -> str:
        return in_words(own[name].manifest.aim.answer) if name else "None"

    name = view.choose(st.selectbox, "Also steer toward", "own", (None, *own), None, describe)
    if name:
        first, *_, last = own[name].manifest.losses * 2
        st.caption(f"In training, the decoder's loss on it went from {first:.2f} to {last:.2f}.")


def _plan(chat: Negotiation) -> None:
    with st.form("plan", border=False):
        planner = st.text_input(
            "A planner, by its name at your service",
            key="planner",
            help="The conversation is sent to the service, whose model writes the pair below.",
        )
        if st.form_submit_button("Have it write the pair"):
            with explaining_failures(), st.spinner("Asking the planner"):
                aim = plan_aim(planner.strip(), chat.turns, chat.scenario)
                st.session_state["own_question"] = in_words(aim.question)
                st.session_state["own_answer"] = in_words(aim.answer)


def _train(model: ModelSpec, scenario: Scenario) -> None:
    example = next(iter(aims_for(scenario).values()))
    with st.form("own", border=False):
        question = st.text_input(
            "Question", key="own_question", placeholder=in_words(example.question)
        )
        answer = st.text_input(
            "Wanted answer", key="own_answer", placeholder=in_words(example.answer)
        )
        st.caption(
            "Call the speakers “the agent” and “the user”. A pair that is far from the decoder's "
            "own kinds of question may steer toward nothing in particular."
        )
        if st.form_submit_button("Train it in the background"):
            with explaining_failures():
                aim = aim_of(question, answer)
                jobs.start(TrainRequest(Trainable.ADAPTER, model, aim=aim, scenario=scenario))


def offer_decoder(model: str, scenario: Scenario, purpose: str, **choices: object) -> None:
    """`choices` are made along with the switch."""
    if is_public():
        st.caption(f"This model has no LatentQA decoder, so you can't {purpose} here.")
        return
    command = shlex.join(["tomviz", "train", "decoder", "--model", model])
    lack = f"{Path(model).name} has no LatentQA decoder for the {scenario}."
    st.caption(literal(f"{lack} `{command}` trains one."))
    if (other := library.latent_model(model, scenario)) != model:
        st.button(
            literal(f"Switch to {Path(other).name} to {purpose}"),
            icon=":material/swap_horiz:",
            on_click=_switch,
            args=(other, choices),
        )


def _switch(model: str, choices: dict[str, object]) -> None:
    view.remember(**choices)
    selection.switch_to(model)
