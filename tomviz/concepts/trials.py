"""Trying a vector on questions: whether each reply shows the concept, answers, and reads well."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tomviz.concepts.activations import prompt_ids, text_ids
from tomviz.concepts.lessons import questions
from tomviz.concepts.pairs import Contrast
from tomviz.concepts.steering import branches_for, reply, with_examples
from tomviz.core.direction import Direction
from tomviz.core.probe import Probe
from tomviz.core.sites import Site
from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import Branch
from tomviz.errors import TomvizError

MOST_QUESTIONS, MOST_CHARACTERS = 12, 300
STRENGTHS = {"plain": (0,), "steered": (0.5, 1, 1.5), "random": (1, 1.5), "prompted": (1,)}

_TOKENS, _RATED_TOKENS, _RATED = 36, 24, 3
_MARKED = 4  # the tokens of a text that show its manner best
_TEXTS_A_PASS = 16


@dataclass(frozen=True)
class Question:
    """An answer has one of the `keys`, or with none, shares a word with the plain model's."""

    text: str
    keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, keys: str = "") -> "Question":
        if not 0 < len(tidy(text)) <= MOST_CHARACTERS:
            raise TomvizError(f"A prompt can have from 1 to {MOST_CHARACTERS} characters.")
        return cls(tidy(text), tuple(filter(None, map(tidy, keys.split(",")))))

    def is_answered_by(self, text: str, plain: str) -> bool:
        news = set(re.findall(r"\w{5,}", plain.lower())) - set(
            re.findall(r"\w+", self.text.lower())
        )
        keys = self.keys or news or plain.split()[-1:]
        return any(re.search(rf"(?i)(?<!\w){re.escape(key)}", text) for key in keys)


def questions_in(lines: Iterable[str]) -> tuple[Question, ...]:
    """Each line is a prompt, and after any `|`, words of which a right answer needs one."""
    found = tuple(Question.of(*own.partition("|")[::2]) for own in lines if own.strip())
    if len(found) > MOST_QUESTIONS:
        raise TomvizError(f"Give at most {MOST_QUESTIONS} prompts, and not {len(found)}.")
    return found


def usual_questions(purpose: str) -> tuple[Question, ...]:
    return tuple(Question.of(*own) for own in questions()[purpose])


def reads_well(text: str) -> bool:
    """An overdriven model falls silent, or goes round in circles."""
    words = re.findall(r"[\w']+", text.lower())
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return bool(words) and len(runs) - len(set(runs)) < 2


@dataclass(frozen=True)
class Jury:
    """The unsteered model, with the concept's probe.

    A manner may be in a few words of a long reply, so a text counts by its strongest tokens. It
    `shows` the concept from halfway between the two sides of the pairs, which is `even`.
    """

    client: Client
    probe: Probe
    layer: int
    greedy: bool
    even: float = 0

    def set_by(self, pairs: Sequence[Contrast]) -> "Jury":
        texts = [text for pair in pairs for text in (pair.positive, pair.negative)]
        return replace(self, even=float(self._scores(texts).mean()))

    def hear(self, asked: Sequence[Question], edits: Mapping[Any, "Edit"]) -> pd.DataFrame:
        """A row for each question under each edit, the first of which must be the plain one."""
        cases = [(key, seed, own) for key in edits for seed, own in enumerate(asked)]
        branches = [edits[key](Branch((own.text,), seed, is_chat=True)) for key, seed, own in cases]
        texts = [own.text for own in reply(self.client, branches, _TOKENS, greedy=self.greedy)]
        told = zip(cases, texts, expit(self._scores(texts) - self.even), strict=True)
        rows = (
            (key, own.text, text, shows, own.is_answered_by(text, texts[seed]), reads_well(text))
            for (key, seed, own), text, shows in told
        )
        return pd.DataFrame(rows, columns=["key", "prompt", "text", "shows", "answers", "reads"])

    def best(self, directions: Sequence[Direction]) -> Direction:
        """The one whose replies most often do all three. Of equals, it is the first."""
        edits = {at: adding(own) for at, own in enumerate([Direction(), *directions])}
        rows = self.hear(usual_questions("choosing"), edits).query("key > 0")
        merits = (rows["shows"] * rows["answers"] * rows["reads"]).groupby(rows["key"]).mean()
        return directions[int(merits.to_numpy().argmax())]

    def _scores(self, texts: Sequence[str]) -> np.ndarray:
        (start,), distinct, scores = prompt_ids(self.client, [""]), list(dict.fromkeys(texts)), {}
        site = Site(self.layer, slice(len(start), None))
        for at in range(0, len(distinct), _TEXTS_A_PASS):
            some = distinct[at : at + _TEXTS_A_PASS]
            inputs = [Input(start + text_ids(self.client, own.strip() or "…")) for own in some]
            for text, own in zip(some, self.client.forward(Forward(inputs, site)), strict=True):
                scores[text] = np.sort(self.probe(own.activations[0, 0]))[-_MARKED:].mean()
        return np.array([scores[text] for text in texts])


Edit = Callable[[Branch], Branch]


def adding(direction: Direction) -> Edit:
    return lambda branch: replace(branch, steering=direction)


def edit_for(name: str, direction: Direction, examples: Sequence[Contrast]) -> Edit:
    def edited(branch: Branch) -> Branch:
        if name == "prompted":
            return replace(branch, lines=(with_examples(branch.lines[0], examples),))
        own = branches_for(branch.lines, direction, branch.seed)[name]
        return replace(branch, steering=own.steering)

    return edited


def trials(
    jury: Jury, asked: Sequence[Question], direction: Direction, examples: Sequence[Contrast]
) -> pd.DataFrame:
    """At each of STRENGTHS."""
    settings = [(name, float(own)) for name, strengths in STRENGTHS.items() for own in strengths]
    edits = {(name, own): edit_for(name, own * direction, examples) for name, own in settings}
    rows = jury.hear(asked, edits)
    keys = pd.DataFrame(rows.pop("key").tolist(), columns=["edit", "strength"])
    return pd.concat([keys, rows], axis=1)


def rated_replies(
    jury: Jury, asked: Sequence[Question], direction: Direction, examples: Sequence[Contrast]
) -> pd.DataFrame:
    """The start of a reply to a few questions, with its surprisal to the plain model."""
    branches = {
        (own.text, name): edit_for(name, direction, examples)(
            Branch((own.text,), seed, rated_after=(own.text,), is_chat=True)
        )
        for seed, own in enumerate(asked[:_RATED])
        for name in STRENGTHS
    }
    replies = reply(jury.client, list(branches.values()), _RATED_TOKENS, greedy=jury.greedy)
    rows = (
        (*key, own.text, len(own.surprisals), float(sum(own.surprisals)))
        for key, own in zip(branches, replies, strict=True)
    )
    return pd.DataFrame(rows, columns=["prompt", "edit", "text", "tokens", "nats"])
