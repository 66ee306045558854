"""A question in words, with the decoder's answer beside the probe's and both controls'."""

from functools import lru_cache

import streamlit as st

from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.backends.protocol import ModelSpec
from tomviz.data.dialogues import Dialogue, Scene
from tomviz.latentqa import asking
from tomviz.latentqa.aims import MAX_CHARACTERS
from tomviz.latentqa.asking import SOURCES, Said
from tomviz.latentqa.questions import PHRASINGS, Topic, glossary
from tomviz.probes.states import MentalStates, Prices
from tomviz.runtime.supervisor import Worker
from tomviz.ui import library, models, view
from tomviz.ui.negotiation import markup, switch
from tomviz.ui.negotiation.telling import Telling
from tomviz.ui.text import literal

_TRAINED_ON = (
    "It was trained on these kinds of question alone: what a camper wants most, how they rank the "
    "items, what they have revealed, what they think the other wants, what their last turn "
    "intends, and what price a buyer or seller has in mind. Asked anything else, it still answers "
    "as if it were one of these."
)


def show(model: ModelSpec, told: Telling) -> None:
    if library.rack(model.name) is None:
        switch.offer(model.name, "ask in words")
        return
    decoder = library.part(Decoder, model.name)
    left, right = st.columns([4, 1], vertical_alignment="top")
    with left:
        question = _pick_question(told.dialogue)
    with right:
        layers = decoder.manifest.layers
        layer = view.choose(st.selectbox, "Layer", "read_layer", layers, decoder.manifest.layer)
    if worker := models.ready(model):
        with st.spinner("Asking the decoder"):
            decoder = library.part(Decoder, worker.wait().model)
            _show_answers(told, _ask(worker, decoder, told.dialogue, layer, told.turns, question))
    verbs = ", ".join(f"{verb} ({intent})" for verb, intent in glossary().items())
    st.caption(
        f"The decoder gets the activations of turns 1 to {told.turns} and who spoke each, but not "
        f"their text. {_TRAINED_ON}",
        help=f"Its words for the intents: {verbs}.",
    )


def _pick_question(dialogue: Dialogue) -> str:
    """A link's question is for the first pair of speakers that the session sees."""
    own, other = dialogue.speakers
    is_bargain = dialogue.scene is Scene.BARGAIN
    examples = [
        PHRASINGS[topic][0].format(agent=agent, user=user)
        for topic in Topic
        if (topic is Topic.PRICE) is is_bargain
        for agent, user in [(own, other), (other, own)][: 1 + is_bargain]
    ]
    key = f"question_{dialogue.speakers}"
    is_linked = st.session_state.setdefault("asked_of", dialogue.speakers) == dialogue.speakers
    st.session_state.setdefault(key, (is_linked and view.text("question")) or examples[0])
    question = st.text_input("Your question", key=key, help=f"Up to {MAX_CHARACTERS} characters.")
    with st.container(horizontal=True, gap="small"):
        for example in examples:
            st.button(literal(example), on_click=st.session_state.update, args=({key: example},))
    view.remember(question="" if question == examples[0] else question[:MAX_CHARACTERS])
    return question


def _show_answers(told: Telling, answers: dict[str, Said]) -> None:
    said = {SOURCES[source]: markup.strong(one.text or "…") for source, one in answers.items()}
    own, *controls = (markup.fact(title, text) for title, text in said.items())
    with st.container(border=True, key="answers"):
        st.html(markup.facts(own, _probed(told, answers["own"]), *controls))


def _probed(told: Telling, said: Said) -> str:
    """The probe takes no questions, so it gives its reading of what the decoder spoke about."""
    title, turn = "The probe's answer", told.turns - 1
    match said.about, told.reading:
        case (Topic.PRICE, side), Prices() as prices if prices.named[turn]:
            return markup.fact(title, markup.strong(f"${prices.price[turn, side]:,.0f}"))
        case (Topic.INTENT, side), MentalStates() as minds:
            spoken = [i for i in range(told.turns) if told.dialogue.turns[i].speaker == side]
            read = minds.intents_of(spoken[-1]) if spoken else {}
            return markup.fact(title, markup.strong(", ".join(read) or "no turn yet"))
        case (Topic.REVEALED, side), MentalStates() as minds:
            return markup.fact(title, markup.ranking(minds.desire(turn, side).revealed))
        case (Topic.ORDER, side), MentalStates() as minds:
            return markup.fact(title, markup.ranking(minds.desire(turn, side).order))
        case (Topic.DESIRE | Topic.BELIEF as topic, side), MentalStates() as minds:
            desire = minds.desire(turn, side ^ (topic is Topic.BELIEF))
            return markup.fact(title, markup.ranking(desire.order[:1]))
    return markup.fact(title, "", "It has none to compare.")


@lru_cache(maxsize=256)
def _ask(
    worker: Worker, decoder: Decoder, dialogue: Dialogue, layer: int, turns: int, question: str
) -> dict[str, Said]:
    answer = asking.answering(models.client(worker), decoder)
    return asking.ask_all(answer, dialogue, layer, turns, question)
