"""What a method is scored on. A new task is one subclass of `Benchmark`, added to `TASKS`."""

import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import Item, Line, Scores, Tallies, share
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.registry import Registry
from tomviz.storage import digest

TASKS: Registry["Task"] = Registry("task", "tomviz.evaluation.tasks")

Embed = Callable[[Sequence[str]], np.ndarray]

_WORKED_EXAMPLES = Path(__file__).with_name("tasks") / "worked_examples.toml"


@dataclass(frozen=True)
class Prompt:
    """All that whoever answers gets to see."""

    id: str
    context: str
    question: str


@dataclass(frozen=True)
class Case:
    """The prompts on one conversation or story, or on a part of one, and each one's true answer.

    Only training and marking may look at `truths`, or at the labels in `dialogue`.
    """

    conversation: str
    prompts: Sequence[Prompt]
    truths: Sequence[str]
    dialogue: Dialogue | None = None

    @property
    def checksum(self) -> str:
        if self.dialogue:
            return self.dialogue.checksum
        return digest(self.conversation, [vars(prompt) for prompt in self.prompts], self.truths)

    @property
    def text(self) -> str:
        """The dataset's own words. A response that repeats them is stored without them."""
        if self.dialogue:
            return "\n".join(turn.text for turn in self.dialogue.turns)
        return "\n".join(f"{prompt.context}\n{prompt.question}" for prompt in self.prompts)


@dataclass(frozen=True)
class Response:
    """A method gives the words. `nearer` is an embedder's verdict, where the task asks for one."""

    answer: str
    reasoning: str = ""
    nearer: bool = False


@dataclass(frozen=True)
class Answer:
    """A row of someone's file, which names its question by `id`, brings a `truth`, or both."""

    row: int
    id: str
    response: str
    truth: str


@dataclass(frozen=True)
class WorkedExample:
    """It has a `question` and an `answer`, or else the `blanks` of its benchmark's one form."""

    context: str
    reasoning: str
    question: str = ""
    answer: str = ""
    blanks: str = ""

    @property
    def filling(self) -> list[str]:
        words = self.blanks.replace("|", " ").split()
        return ["Not Given" if word == "-" else word for word in words]


class Task:
    """Raise `version` when a change alters its scores, so that stored ones aren't reused."""

    name: str
    title: str
    version = 1
    default_method = "direct"
    scenario = DEFAULT_SCENARIO


class Benchmark(Task, ABC):
    """Questions that are put and answered in words. A subclass needs only `cases`.

    `columns` names its metrics, and `ladder` those that lead from one question to all of them.
    One that isn't `answered` by methods can still score a file of anyone's answers.
    """

    columns: Mapping[str, str] = {"accuracy": "Accuracy", "all": "ALL"}
    ladder: Mapping[str, str] = {}
    headline = "all"
    answer_tokens = 64
    answered = True
    needs_embedder = False

    @abstractmethod
    def cases(self) -> list[Case]:
        """The test split."""

    def is_right(self, answer: str, truth: str) -> bool:
        return answer.strip(" .\n").casefold() == truth.casefold()

    def mark(self, case: Case, responses: Mapping[str, Response]) -> list[Item]:
        """`responses` is by prompt id. Unless a subclass marks otherwise, a case is one item."""
        lines, metrics = [], frozenset(self.columns)
        for prompt, truth in zip(case.prompts, case.truths, strict=True):
            said = responses.get(prompt.id, Response(""))
            right = self.is_right(said.answer, truth)
            lines += [Line(prompt.question, said.answer, truth, right, metrics, (), said.reasoning)]
        rights = [bool(line.right) for line in lines]
        tallies = {"accuracy": share(*rights), "all": share(all(rights))}
        context = "\n\n".join(dict.fromkeys(prompt.context for prompt in case.prompts))
        unparsed = tuple("answer" for line in lines if not line.said)
        return [Item(case.prompts[0].id, case.conversation, context, (*lines,), tallies, unparsed)]

    def nearer(self, case: Case, responses: Mapping[str, Response], embed: Embed) -> set[str]:
        """The ids of the answers that an embedder accepts, if the task `needs_embedder`."""
        return set()

    def examples(self) -> Sequence[WorkedExample]:
        """What a chain of thought is shown first."""
        return ()

    def notes(self) -> Sequence[str]:
        """Caveats, which are stored and shown with its scores."""
        return ()

    def prompts(self) -> list[Prompt]:
        """What `tomviz questions` lists."""
        return [prompt for case in self.cases() for prompt in case.prompts]

    def score(self, answers: Sequence[Answer], embed: Embed) -> Scores:
        """Anyone's answers, on the cases that they have begun. A skipped question is wrong."""
        said = self.responses_in(answers, asked := [prompt.id for prompt in self.prompts()])
        items = [item for case in self.answered_by(said) for item in self.mark(case, said)]
        note = f"The file answers {len(answers):,} of the {len(asked):,} test questions."
        return Scores.of(items, len(answers), [note])

    def responses_in(self, answers: Sequence[Answer], ids: Collection[str]) -> dict[str, Response]:
        """By prompt id, which a file may give in any case."""
        known, rows = {name.lower(): name for name in ids}, dict[str, int]()
        for answer in answers:
            if answer.id not in known:
                raise TomvizError(
                    f"Row {answer.row}: no question has the id {answer.id[:60]!r}. "
                    f"`tomviz questions {self.name}` lists them."
                )
            if (row := rows.setdefault(answer.id, answer.row)) != answer.row:
                raise TomvizError(f"Rows {row} and {answer.row} both answer {answer.id}. Keep one.")
        return {known[answer.id]: Response(answer.response) for answer in answers}

    def answered_by(self, ids: Collection[str]) -> list[Case]:
        """The cases that a run's responses, with those prompt ids, were to."""
        return [case for case in self.cases() if any(one.id in ids for one in case.prompts)]

    def sample(self, limit: int | None = None) -> list[Case]:
        """`limit` conversations by a fixed draw, so that a larger one holds every smaller one."""
        cases = self.cases()
        drawn = sorted({case.conversation for case in cases}, key=lambda name: digest("draw", name))
        return [case for case in cases if case.conversation in drawn[:limit]]


class DialogueTask(Task):
    """Held-out dialogues on which a trained part gets a scorecard."""

    default_method = "probe"

    def dialogues(self, split: Split, limit: int | None = None) -> list[Dialogue]:
        return corpus.published(self.name, split, limit)


class ReadingTask(DialogueTask, ABC):
    """Telling the speakers' mental states, or their prices, from a dialogue."""

    @abstractmethod
    def tally_reading(self, dialogue: Dialogue, reading: Any) -> Tallies:
        """The metrics on which methods are compared. Higher is better."""

    def tally_confidence(self, dialogue: Dialogue, reading: Any) -> Tallies:
        """How well the probes know when they are right."""
        return {}


def checksum(cases: Sequence[Case]) -> str:
    return digest([case.checksum for case in cases])


def conversations_in(cases: Sequence[Case]) -> int:
    return len({case.conversation for case in cases})


def benchmarks() -> dict[str, Benchmark]:
    return {name: task for name, task in TASKS.items() if isinstance(task, Benchmark)}


@cache
def worked_examples(benchmark: str) -> tuple[WorkedExample, ...]:
    written = tomllib.loads(_WORKED_EXAMPLES.read_text("utf-8"))
    return tuple(WorkedExample(**one) for one in written[benchmark])
