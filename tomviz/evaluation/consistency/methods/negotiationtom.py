"""The trained methods and the baselines on NegotiationToM."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import Probes
from tomviz.backends.latentqa_protocol import DecoderExample
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Split
from tomviz.evaluation.consistency.cases import Case
from tomviz.evaluation.consistency.methods.interface import Bench, Candidate, Response
from tomviz.evaluation.consistency.methods.tuning import tuned
from tomviz.evaluation.negotiation.baselines import campsite_baselines
from tomviz.evaluation.negotiation.findings import on_budget
from tomviz.evaluation.negotiation.responses import say_rounds
from tomviz.latentqa import asking, questions
from tomviz.latentqa.examples import example_of, query
from tomviz.latentqa.questions import PHRASINGS, Topic
from tomviz.probes.reading import read_states
from tomviz.probes.states import MentalStates
from tomviz.training.request import Part
from tomviz.training.run import dialogues_for

_MIRRORED = (
    "It reads desires alone and gives each belief as the other agent's desire, which the labels "
    "always bear out. It is also told who was silent. The paper's methods had to learn both."
)
_MORE_DATA = "It also learned from CaSiNo's other training dialogues."


def probe(bench: Bench) -> Candidate:
    assert isinstance(bench.part, Probes)
    return _candidate(partial(read_states, bench.client, bench.part), _MORE_DATA)


def latentqa(bench: Bench) -> Candidate:
    decoder = bench.part
    assert isinstance(decoder, Decoder)
    read = partial(_stated, asking.answering(bench.client, decoder), decoder.manifest.layer)
    return _candidate(read, _MORE_DATA, on_budget(decoder.manifest))


def finetune(bench: Bench) -> Candidate:
    train = [d for d in corpus.campsite(Split.TRAIN) if d.rounds]
    weights, budget = tuned(bench, train, _quiz_of)
    return _candidate(partial(_stated, asking.answering_by(bench.client, weights), None), budget)


def baseline(bench: Bench) -> Candidate:
    """It learns from the same dialogues as a reader."""
    return _candidate(campsite_baselines(dialogues_for(Part.READER))[bench.request.method])


def _candidate(read: Callable[[Dialogue], MentalStates | asking.Stated], *notes: str) -> Candidate:
    def respond(case: Case) -> list[Response]:
        assert case.dialogue
        return list(map(Response, say_rounds(case.dialogue, read(case.dialogue))))

    return Candidate(respond, (_MIRRORED, *notes))


def _stated(answer: asking.Answering, layer: int | None, dialogue: Dialogue) -> asking.Stated:
    points = asking.of_rounds(dialogue)
    return asking.Stated(dialogue, asking.ask_points(answer, dialogue, layer, points))


def _quiz_of(dialogue: Dialogue, draws: np.random.Generator) -> DecoderExample:
    """All that is labelled up to a random round, which halves the cost of a step."""
    rounds = dialogue.rounds[: draws.integers(len(dialogue.rounds)) + 1]
    facts = [
        (Topic.REVEALED, one.turns, side, questions.say_revealed(ranking))
        for one in rounds
        for side, ranking in enumerate(one.desires)
        if ranking
    ]
    facts += [
        (Topic.INTENT, seen, turn.speaker, questions.say_intents(sorted(turn.intents)))
        for seen, turn in enumerate(dialogue.turns[: rounds[-1].turns], start=1)
        if turn.intents
    ]
    queries = (
        query(dialogue.scene, seen, side, PHRASINGS[topic][0], f"{answer}\n")
        for topic, seen, side, answer in facts
    )
    return example_of(dialogue, None, queries)
