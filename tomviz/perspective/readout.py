"""The two ways to read a model's answer from a single token."""

import re
from itertools import zip_longest
from textwrap import shorten

from tomviz.artifacts.kinds.study import Readout
from tomviz.backends.protocol import Question
from tomviz.data.stories import Task

# Words that say nothing of which answer is coming: "is" may lead to either "is full" or "is empty".
_EMPTY_WORDS = frozenset(
    """a an the this that these those some any it its they them their there he she his her i my me
    you your am is are was were be been being has have had do does did will would can could may
    might to of in at on by for with from as and or but also now still just very too quite about
    believe believes know knows think thinks contains contain holds seems looks remains become
    becomes needs go goes try decide plan plans start begin proceed continue""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"no", "not", "never"})


def pose(task: Task, readout: Readout, swapped: bool = False) -> Question:
    """The task as a question whose replies are (answer if noticed, answer if missed).

    The letter readout lists the choices in that order, or `swapped`. The completion readout lists
    none, and the reply begins with the words that both answers share.
    """
    text = f"{task.story}\n\n{task.question}"
    if readout is Readout.COMPLETION:
        return Question(text, _aligned(task))
    order = -1 if swapped else 1
    first, second = task.choices[::order]
    noticed, missed = ("Answer: (a)", "Answer: (b)")[::order]
    text += f"\n(a) {first}\n(b) {second}\nReply with the letter of the right answer."
    return Question(text, (noticed, missed))


def parts_on_meaning(task: Task) -> bool:
    """Whether the first words on which the two answers differ are what tells them apart.

    "ripe" against "rotten" does. "is" against "has" doesn't, nor does a word that the other answer
    has too, as "branches" in "the branches are cut" against "the tree has long branches".
    """
    first, second = (re.findall(r"[\w'’]+", answer.lower()) for answer in _aligned(task))
    for at, pair in enumerate(zip_longest(first, second)):
        if pair[0] == pair[1]:
            continue
        if None in pair:
            return False
        if _NEGATIONS.intersection(pair):
            return True
        rests = (second[at:], first[at:])
        telling = [(w, rest) for w, rest in zip(pair, rests, strict=True) if w not in _EMPTY_WORDS]
        return bool(telling) and not any(word in rest for word, rest in telling)
    return False


def endings(task: Task) -> tuple[str, str]:
    """The two answers from the word where they part, short enough to label a chart."""
    first, second = (answer.rstrip(".").split() for answer in _aligned(task))
    pairs = enumerate(zip(first[:-1], second[:-1], strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)) - 1)
    noticed, missed = (shorten(" ".join(w[at:]), 30, placeholder="…") for w in (first, second))
    return noticed, missed


def _aligned(task: Task) -> tuple[str, str]:
    """The answers without the optional "that", which would part them before their meaning does."""
    noticed, missed = (re.sub(r"\b(believes?) that\b", r"\1", c, count=1) for c in task.choices)
    return noticed, missed
