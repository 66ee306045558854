"""The ways to read which answer a model gives. A study uses one of `READOUTS`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import zip_longest
from string import ascii_lowercase
from textwrap import shorten

from tomviz.belief.stories.story import Vignette
from tomviz.engine.protocol import Prompt, Question
from tomviz.registry import Registry

_ASK = "Reply with the letter of the right answer."
# Words that say nothing of which answer is coming: "is" may lead to either "is full" or "is empty".
EMPTY_WORDS = frozenset(
    """a an the this that these those some any it its they them their there he she his her i my me
    you your am is are was were be been being has have had do does did will would can could may
    might to of in at on by for with from as and or but also now still just very too quite about
    believe believes know knows think thinks contains contain holds seems looks remains become
    becomes needs go goes try decide plan plans start begin proceed continue""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"no", "not", "never"})


class Readout(ABC):
    """How a vignette is put to the model, and which replies are compared."""

    name: str

    @abstractmethod
    def questions(self, vignette: Vignette) -> list[Question]:
        """Each way to ask it, with the replies (if noticed, if missed, any others), or none.

        Of several, such as the two orders of the choices, a story gets one and its rewrite all.
        """

    def can_compare(self, prompts: Sequence[Prompt]) -> bool:
        """Whether these prompts, one for each version of a story, measure the same thing."""
        return True


READOUTS: Registry[Readout] = Registry("readout")


class Letter(Readout):
    name, order = "letter", 0

    def questions(self, vignette: Vignette) -> list[Question]:
        answers, ways = (*vignette.choices, *vignette.others), []
        for turn in range(len(answers)):
            letters = [ascii_lowercase[(at + turn) % len(answers)] for at in range(len(answers))]
            listed = sorted(f"({one}) {text}" for one, text in zip(letters, answers, strict=True))
            text = "\n".join([vignette.story, "", vignette.question, *listed, _ASK])
            ways.append(Question(text, tuple(f"Answer: ({letter})" for letter in letters)))
        return ways


class Completion(Readout):
    name, order = "completion", 1

    def questions(self, vignette: Vignette) -> list[Question]:
        is_readable = not vignette.others and parts_on_meaning(vignette)
        return [Question(vignette.asked, vignette.whole_answers)] if is_readable else []

    def can_compare(self, prompts: Sequence[Prompt]) -> bool:
        """Every version must choose between the same two tokens."""
        return len({prompt.answers for prompt in prompts}) == 1


class WholeAnswers(Readout):
    name, order = "answers", 2

    def questions(self, vignette: Vignette) -> list[Question]:
        return [Question(vignette.asked, vignette.whole_answers, whole=True)]


READOUTS.add(Letter())
READOUTS.add(Completion())
READOUTS.add(WholeAnswers())


def parts_on_meaning(vignette: Vignette) -> bool:
    """Whether the first words on which the two answers differ are what tells them apart.

    "ripe" against "rotten" does. "is" against "has" doesn't, nor does a word that the other answer
    has too, as "branches" in "the branches are cut" against "the tree has long branches".
    """
    first, second = (
        re.findall(r"[\w'’]+", answer.lower()) for answer in vignette.whole_answers[:2]
    )
    for at, pair in enumerate(zip_longest(first, second)):
        if pair[0] == pair[1]:
            continue
        if None in pair:
            return False
        if _NEGATIONS.intersection(pair):
            return True
        rests = (second[at:], first[at:])
        content = [(w, rest) for w, rest in zip(pair, rests, strict=True) if w not in EMPTY_WORDS]
        return bool(content) and not any(word in rest for word, rest in content)
    return False


def answer_labels(vignette: Vignette) -> tuple[str, str]:
    """The two answers from the word where they part, short enough to label a chart."""
    first, second = (answer.rstrip(".").split() for answer in vignette.whole_answers[:2])
    pairs = enumerate(zip(first[:-1], second[:-1], strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)) - 1)
    noticed, missed = (shorten(" ".join(w[at:]), 30, placeholder="…") for w in (first, second))
    return noticed, missed
