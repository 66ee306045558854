"""Asking a decoder about a dialogue: a person's own question, or its set ones."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tomviz.engine.client import Client
from tomviz.engine.latentqa import Answer, DecoderExample
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.builtin import examples_of
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.latentqa import questions, replies
from tomviz.negotiation.latentqa.aims import one_line
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic, example_of, query
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import require_fit
from tomviz.negotiation.scenarios.scenario import Ranking

SOURCES = {
    "own": "The decoder's answer",
    "other": "Control: another dialogue's activations",
    "none": "Control: no activations",
}
_MAX_TOKENS = 16
_MAX_TOKENS_ON_BOTH = 24  # which an answer about both speakers takes

Point = tuple[Topic, int, int]
"""A set question: its topic, after how many turns, and about which speaker."""

Answering = Callable[[DecoderExample], Sequence[str]]


def answering(client: Client, decoder: Decoder) -> Answering:
    require_fit(decoder, client.ready.model)
    most = _MAX_TOKENS_ON_BOTH if decoder.manifest.second_stage else _MAX_TOKENS
    return answering_by(client, decoder.weights, most)


def answering_by(client: Client, weights: Path, max_tokens: int = _MAX_TOKENS) -> Answering:
    return lambda example: client.answer(Answer(weights, example, max_tokens))


@dataclass(frozen=True)
class Said:
    """An answer that calls the speakers by their names. A well-formed one is about a speaker."""

    text: str
    about: tuple[Topic, int] | None


def ask(answer: Answering, dialogue: Dialogue, layer: int, turns: int, question: str) -> Said:
    """A question in a person's own words, after that many turns or at the dialogue's end."""
    letters = dialogue.scenario.script_names
    question = _renamed(one_line(question, "question"), dialogue.speakers, letters)
    asked = query(dialogue.scenario, min(turns, len(dialogue.turns)), 0, question)
    (text,) = answer(example_of(dialogue, layer, [asked]))
    topic, subject = replies.topic_of(text, dialogue.scenario), text.partition(" ")[0]
    about = (topic, letters.index(subject)) if topic and subject in letters else None
    text = questions.as_sentence(text, dialogue.scenario)
    return Said(_renamed(text, letters, dialogue.speakers), about)


def on_unknown(decoder: Decoder, question: str, dialogue: Dialogue) -> str | None:
    """A warning, if the decoder knows only the set questions and that isn't one of them."""
    if decoder.manifest.second_stage:
        return None
    letters = dialogue.scenario.script_names
    if questions.is_known(_renamed(question, dialogue.speakers, letters), letters):
        return None
    return (
        "The decoder never learned this question. It answers as if it were asked one that it did "
        "learn, so what it says may be about something else."
    )


def ask_all(
    answer: Answering, dialogue: Dialogue, layer: int, turns: int, question: str
) -> dict[str, Said]:
    """The same from each of SOURCES."""
    read = zip(SOURCES, (dialogue, stranger(dialogue), silent(dialogue)), strict=True)
    return {source: ask(answer, one, layer, turns, question) for source, one in read}


def ask_points(
    answer: Answering, dialogue: Dialogue, layer: int | None, points: Sequence[Point]
) -> dict[Point, str]:
    """A point past the dialogue's end is asked at its end."""
    queries = (
        query(dialogue.scenario, min(turns, len(dialogue.turns)), side, PHRASINGS[topic][0])
        for topic, turns, side in points
    )
    return dict(zip(points, answer(example_of(dialogue, layer, queries)), strict=True))


def silent(dialogue: Dialogue) -> Dialogue:
    """The control: the decoder gets none of the dialogue's activations."""
    return replace(dialogue, turns=())


def stranger(dialogue: Dialogue) -> Dialogue:
    """The other control: the turns of one of its scenario's examples, in place of its own."""
    others = [d.turns for d in examples_of(dialogue.scenario) if d.turns != dialogue.turns]
    if not others:
        raise TomvizError(f"The control needs another example in the {dialogue.scenario} scenario.")
    return replace(dialogue, turns=others[-1])


def _renamed(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """A name of one letter must match in case, or every "a" would become a speaker."""
    names = dict(zip(old, new, strict=True))
    known = sorted(names, key=len, reverse=True)
    patterns = (f"(?i:(?:the )?({re.escape(n)}))" if n[1:] else f"({re.escape(n)})" for n in known)
    pattern = rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)"
    return re.sub(pattern, lambda found: names[known[(found.lastindex or 1) - 1]], text)


@dataclass(frozen=True)
class StatedDesire:
    """What a decoder said of one speaker. An answer that can't be parsed is empty, and so wrong."""

    order: tuple[str, ...]
    revealed: Ranking


@dataclass(frozen=True)
class Stated:
    """A decoder's answers on a dialogue, which can be scored as MentalStates or Prices are."""

    dialogue: Dialogue
    answers: Mapping[Point, str]

    def desire(self, turn: int, speaker: int) -> StatedDesire:
        order, revealed = (self._said(t, turn, speaker) for t in (Topic.ORDER, Topic.REVEALED))
        scenario = self.dialogue.scenario
        return StatedDesire(
            questions.order_in(order, scenario), questions.revealed_in(revealed, scenario)
        )

    def intents_of(self, turn: int) -> list[Intent]:
        speaker = self.dialogue.turns[turn].speaker
        return questions.intents_in(self._said(Topic.INTENT, turn, speaker))

    @property
    def intents(self) -> np.ndarray:
        """[turns, intents]"""
        turns = map(self.intents_of, range(len(self.dialogue.turns)))
        return np.array([[intent in said for intent in Intent] for said in turns], float)

    @property
    def price(self) -> np.ndarray:
        """[1, speakers], at the end. An answer with no price counts as 0."""
        return np.array([[questions.price_in(self._said(Topic.PRICE, -1, s)) or 0 for s in (0, 1)]])

    @property
    def unparsed(self) -> list[bool]:
        scenario = self.dialogue.scenario
        return [not questions.parses(at[0], said, scenario) for at, said in self.answers.items()]

    def _said(self, topic: Topic, turn: int, speaker: int) -> str:
        return self.answers.get((topic, turn % len(self.dialogue.turns) + 1, speaker), "")


def at_the_end(dialogue: Dialogue, *topics: Topic) -> list[Point]:
    return [(topic, len(dialogue.turns), side) for topic in topics for side in (0, 1)]


def of_rounds(dialogue: Dialogue) -> list[Point]:
    """All that NegotiationToM asks."""
    revealed = [(Topic.REVEALED, one.turns, side) for one in dialogue.rounds for side in (0, 1)]
    return revealed + of_turns(dialogue, range(len(dialogue.turns)))


def of_turns(dialogue: Dialogue, turns: Iterable[int]) -> list[Point]:
    """What each of those turns intends."""
    return [(Topic.INTENT, turn + 1, dialogue.turns[turn].speaker) for turn in turns]
