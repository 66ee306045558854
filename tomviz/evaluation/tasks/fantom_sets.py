"""FANToM's questions on who knows what, after someone missed part of a talk (Kim et al. 2023)."""

import json
import random
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from tomviz.data.downloads import DATASETS, FANTOM_SAMPLE, intact_folder, is_sample
from tomviz.data.files import read_text
from tomviz.errors import TomvizError

_MAX_SAMPLE_BYTES = 50_000_000
_NOT_IN_SHORT = "no:long"


class Context(StrEnum):
    """The part of a conversation that a set is about, or all of it."""

    SHORT = "short"
    FULL = "full"


class Kind(StrEnum):
    FACT = "fact"
    BELIEF = "belief"
    CHOICE = "choice"
    ANSWERABILITY_LIST = "answerability-list"
    ANSWERABILITY_YES_NO = "answerability-yes-no"
    ACCESS_LIST = "access-list"
    ACCESS_YES_NO = "access-yes-no"


LISTS = {
    Kind.ANSWERABILITY_LIST: Kind.ANSWERABILITY_YES_NO,
    Kind.ACCESS_LIST: Kind.ACCESS_YES_NO,
}
"""Each kind of list, and the kind that asks the same about one person at a time."""


@dataclass(frozen=True)
class Question:
    """`right` and `wrong` hold one answer each, but for a list, where they hold the names.

    It is `accessible` when whoever it asks about was there to hear the information.
    `leaver` is who was away for part of the context, and `missed` sums up what was said meanwhile.
    """

    set: str
    conversation: int
    context: str
    leaver: str
    missed: str
    kind: Kind
    number: int
    text: str
    right: tuple[str, ...]
    wrong: tuple[str, ...] = ()
    accessible: bool = True

    @property
    def id(self) -> str:
        return f"{self.set}/{self.kind}/{self.number}"

    def asks_about(self, name: str) -> bool:
        """Of a yes-or-no question, which comes under the information that it is about."""
        return bool(re.search(rf"\b{re.escape(name)}\b", self.text.rpartition("\n")[2]))


def turns_in(context: str) -> list[tuple[str, str]]:
    """Each turn's speaker and words."""
    return re.findall(r"^([^:\n]{1,40}): *(.*)", context, re.MULTILINE)


def longest_silence(turns: Sequence[tuple[str, str]], name: str) -> range:
    """The longest run of others' turns before one of `name`'s. FANToM doesn't mark absences."""
    own = [-1, *(number for number, (speaker, _) in enumerate(turns) if speaker == name)]
    return max((range(a + 1, b) for a, b in pairwise(own)), key=len, default=range(0))


def choices_in(question: Question) -> list[str]:
    return re.split(r"\n\([ab]\) ", question.text)[1:]


def load_fantom(context: Context) -> list[Question]:
    if not is_sample():
        with tarfile.open(intact_folder("fantom") / "fantom.tar.gz") as archive:
            files = {PurePosixPath(one.name).name: archive.extractfile(one) for one in archive}
            sets = files["fantom_v1.json"]
            assert sets
            return questions_in(json.load(sets), context)
    path = DATASETS["fantom"].folder / FANTOM_SAMPLE
    try:
        return questions_in(json.loads(read_text(path, _MAX_SAMPLE_BYTES)), context)
    except (ValueError, LookupError, TypeError, TomvizError) as error:
        raise TomvizError(f"{path} isn't a JSON list of FANToM's question sets.") from error


def questions_in(sets: list[dict[str, Any]], context: Context) -> list[Question]:
    return [question for one in sets for question in _questions(one, context)]


def _questions(one: dict[str, Any], context: Context) -> Iterator[Question]:
    talk, absence = one[f"{context}_context"].strip(), (one["joining_speaker"], one["missed_info"])
    make = partial(Question, one["set_id"], one["conv_id"], talk, *absence)
    fact = one["factQA"]
    yield make(Kind.FACT, 0, fact["question"], (fact["correct_answer"],))

    for number, asked in enumerate(one["beliefQAs"]):
        answers = right, wrong = asked["correct_answer"], asked["wrong_answer"]
        yield make(Kind.BELIEF, number, asked["question"], (right,), (wrong,), _accessible(asked))
        step = random.Random(f"{one['set_id']}/{number}").choice((1, -1))
        text = "{}\n(a) {}\n(b) {}".format(asked["question"], *answers[::step])
        key, other = ("a", "b")[::step]
        yield make(Kind.CHOICE, number, text, (key,), (other,), _accessible(asked))

    told = f"{fact['question']} {fact['correct_answer']}"
    for key, lead, listed, yes_no in (
        ("answerability", fact["question"], Kind.ANSWERABILITY_LIST, Kind.ANSWERABILITY_YES_NO),
        ("infoAccessibility", told, Kind.ACCESS_LIST, Kind.ACCESS_YES_NO),
    ):
        about = partial('"{}"\n{}'.format, lead)
        names = one[f"{key}QA_list"]
        aware, unaware = tuple(names["correct_answer"]), tuple(names["wrong_answer"])
        # The full context brings in people who never heard what the short one is about.
        accessible = _accessible(names) and not (context is Context.FULL and unaware)
        yield make(listed, 0, about(names["question"]), aware, unaware, accessible)
        for number, asked in enumerate(one[f"{key}QAs_binary"]):
            if context is Context.FULL or asked["correct_answer"] != _NOT_IN_SHORT:
                right = asked["correct_answer"].partition(":")[0]
                yield make(yes_no, number, about(asked["question"]), (right,), (), accessible)


def _accessible(asked: dict[str, Any]) -> bool:
    return asked["missed_info_accessibility"] == "accessible"
