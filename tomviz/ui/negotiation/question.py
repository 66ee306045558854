"""A question in words, with the decoder's answer beside the probe's and both controls'."""

from functools import lru_cache

import streamlit as st

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.latentqa.aims import MAX_CHARACTERS
from tomviz.negotiation.latentqa.answers import SOURCES, Said, answering, ask_all, on_unknown
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import MentalStates
from tomviz.negotiation.scenarios.builtin import PUBLISHED
from tomviz.ui import library, models, tab_state, view
from tomviz.ui.negotiation import adapters, markup
from tomviz.ui.negotiation.replay import Replay
from tomviz.ui.text import literal

_TRAINED_ON = (
    "It was trained on these kinds of question alone: what a speaker wants most, how they rank the "
    "items, what they have revealed, what they think the other wants, and what their last turn "
    "intends. One that learned from bargains also knows what price each side has in mind."
)
_TAUGHT = (
    "Ask in your own words what a speaker wants most or least, would give up, has revealed, thinks "
    "the other wants or is trying to do, or who wants an item, whether, and why. It was taught to "
    "say when it can't tell."
)
_MORE_EXAMPLES = ("What would {agent} give up?", "Who needs {item}?", "Why does {agent} want it?")


def show(model: ModelSpec, replay: Replay) -> None:
    scenario = replay.dialogue.scenario
    if scenario in PUBLISHED and library.adapters(model.name, scenario) is None:
        adapters.offer_decoder(model.name, scenario, "ask in words")
        return
    decoder = find_trained(Decoder, model.name, library.results(), scenario=scenario)
    takes_any = decoder.manifest.second_stage is not None
    left, right = st.columns([4, 1], vertical_alignment="top")
    with left:
        question = _pick_question(replay.dialogue, takes_any)
    with right:
        layers = decoder.manifest.layers
        layer = view.choose(st.selectbox, "Layer", "read_layer", layers, decoder.manifest.layer)
    if unknown := on_unknown(decoder, question, replay.dialogue):
        st.warning(unknown)
    if worker := models.ready(model):
        with st.spinner("Asking the decoder"):
            decoder = find_trained(Decoder, worker.wait().model, [decoder], scenario=scenario)
            answers = _ask(worker, decoder, replay.dialogue, layer, replay.turns, question)
            _show_answers(replay, answers, is_known=not unknown)
    st.caption(
        f"The decoder gets the activations of turns 1 to {replay.turns} and who spoke each, but "
        f"not their text. {_TAUGHT if takes_any else _TRAINED_ON}"
    )


def _pick_question(dialogue: Dialogue, takes_any: bool) -> str:
    """Each pair of speakers has a question of its own."""
    own, other = dialogue.speakers
    is_priced = dialogue.scenario.is_priced
    examples = [
        PHRASINGS[topic][0].format(agent=agent, user=user)
        for topic in Topic
        if (topic is Topic.PRICE) is is_priced
        for agent, user in [(own, other), (other, own)][: 1 + is_priced]
    ]
    if takes_any:
        item = dialogue.scenario.items[0]
        examples += [one.format(agent=own, item=item) for one in _MORE_EXAMPLES]
    key = f"question_{dialogue.speakers}"
    asked: dict[str, str] = tab_state.setdefault("questions", {})
    view.receive("question", lambda linked: st.session_state.update({key: linked}))
    st.session_state.setdefault(key, asked.get(key, examples[0]))
    question = asked[key] = st.text_input(
        "Your question", key=key, help=f"Up to {MAX_CHARACTERS} characters."
    )
    with st.container(horizontal=True, gap="small"):
        for example in examples:
            st.button(literal(example), on_click=st.session_state.update, args=({key: example},))
        if question != examples[0]:
            view.offer_link("this question", "question", lambda: question)
    return question


def _show_answers(replay: Replay, answers: dict[str, Said], is_known: bool) -> None:
    """Beside an answer to another question, the probe's would only seem to confirm it."""
    probed = _probed(replay, answers["own"] if is_known else Said("", None))
    said = {SOURCES[source]: markup.strong(one.text or "…") for source, one in answers.items()}
    own, *controls = (markup.fact(title, text) for title, text in said.items())
    with st.container(border=True, key="answers"):
        st.html(markup.facts(own, probed, *controls))


def _probed(replay: Replay, said: Said) -> str:
    """The probe takes no questions, so it gives its reading of what the decoder spoke about."""
    title, turn = "The probe's answer", replay.turns - 1
    match said.about, replay.reading:
        case (Topic.PRICE, side), Prices() as prices if prices.named[turn]:
            return markup.fact(title, markup.strong(f"${prices.price[turn, side]:,.0f}"))
        case (Topic.INTENT, side), MentalStates() as states:
            spoken = [i for i in range(replay.turns) if replay.dialogue.turns[i].speaker == side]
            read = states.intents_of(spoken[-1]) if spoken else {}
            return markup.fact(title, markup.strong(", ".join(read) or "no turn yet"))
        case (Topic.REVEALED, side), MentalStates() as states:
            return replay.fact(title, states.desire(turn, side).revealed)
        case (Topic.ORDER, side), MentalStates() as states:
            return replay.fact(title, states.desire(turn, side).order)
        case (Topic.DESIRE | Topic.BELIEF as topic, side), MentalStates() as states:
            desire = states.desire(turn, side ^ (topic is Topic.BELIEF))
            return replay.fact(title, desire.order[:1])
    return markup.fact(title, "", "It has none to compare.")


@lru_cache(maxsize=256)
def _ask(
    worker: Worker, decoder: Decoder, dialogue: Dialogue, layer: int, turns: int, question: str
) -> dict[str, Said]:
    answer = answering(models.client(worker), decoder)
    return ask_all(answer, dialogue, layer, turns, question)
