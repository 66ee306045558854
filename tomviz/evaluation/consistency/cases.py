"""The one split on which every method is tested, as groups of questions that share a context."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from tomviz.artifacts.kinds.scorecard import Task
from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Split
from tomviz.data.fantom import Context, Question, load_fantom
from tomviz.evaluation.scoring import fantom
from tomviz.evaluation.scoring.exams import tasks_on
from tomviz.evaluation.scoring.sheet import Benchmark, Prompt
from tomviz.storage import digest

_FANTOM_TEST_SHARE = 0.3  # as in the paper


@dataclass(frozen=True)
class Case:
    """A dialogue's rounds, or FANToM's `questions` on one part of a conversation.

    Only training and marking may look at the labels in `dialogue` and `questions`.
    """

    conversation: str
    prompts: tuple[Prompt, ...]
    dialogue: Dialogue | None = None
    questions: tuple[Question, ...] = ()

    @property
    def checksum(self) -> str:
        if self.dialogue:
            return self.dialogue.checksum
        return digest([(q.id, q.context, q.text, q.right) for q in self.questions])


def tested(task: Task, limit: int | None = None) -> list[Case]:
    """`limit` conversations by a fixed draw, so that a larger one holds every smaller one."""
    cases = _fantom(is_test=True) if task is Task.FANTOM else _negotiationtom()
    drawn = sorted({case.conversation for case in cases}, key=lambda name: digest("draw", name))
    return [case for case in cases if case.conversation in drawn[:limit]]


def fantom_for_training() -> list[Case]:
    return _fantom(is_test=False)


def conversations_in(cases: Sequence[Case]) -> int:
    return len({case.conversation for case in cases})


def checksum(cases: Sequence[Case]) -> str:
    return digest([case.checksum for case in cases])


def _negotiationtom() -> list[Case]:
    return [
        Case(d.id, tuple(task.prompt for task in tasks_on(Benchmark.NEGOTIATIONTOM, d)), d)
        for d in corpus.published(Benchmark.NEGOTIATIONTOM, Split.TEST)
    ]


def _fantom(is_test: bool) -> list[Case]:
    """A conversation's sets stay together, since they share most of their text."""
    asked = load_fantom(Context.SHORT)
    counted = {*fantom.counting(asked, accessible=False), *fantom.counting(asked, accessible=True)}
    own = [q for q in asked if q in counted and _is_test(q.conversation) is is_test]
    own.sort(key=lambda question: (question.conversation, question.context))
    groups = (tuple(group) for _, group in groupby(own, lambda q: (q.conversation, q.context)))
    return [
        Case(str(group[0].conversation), tuple(map(fantom.prompt_for, group)), questions=group)
        for group in groups
    ]


def _is_test(conversation: int) -> bool:
    return int(digest("split", conversation)[:8], 16) / 16**8 < _FANTOM_TEST_SHARE
