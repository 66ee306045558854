"""Benchmarks on negotiations whose answers fill in a form, as those of Jafari et al. do."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import Item, Line, Scores, Tallies, by_metric, total
from tomviz.evaluation.task import Answer, Benchmark, Case, Embed, Prompt, ReadingTask, Response
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split, Turn

Fields = dict[str, Any]
"""An answer's fields by name. One that can't be parsed is None."""

LEVELS = ("high", "medium", "low")
UNPARSED = "(can't be parsed)"


class FormTask(ReadingTask, Benchmark):
    """Each prompt gives the `instruction` and the `form`, which has a `{}` for each blank."""

    instruction: str
    form: str

    @abstractmethod
    def questions(self, dialogue: Dialogue) -> Iterator[tuple[str, str, Sequence[object]]]:
        """Each one's id and context, and what belongs in its blanks."""

    @abstractmethod
    def say(self, dialogue: Dialogue, reading: Any) -> Iterator[str]:
        """A reading of the dialogue, as an answer to each of its questions."""

    @abstractmethod
    def parse(self, text: str) -> Fields:
        """Each field is read on its own and in any case, so that one slip doesn't lose the rest."""

    @abstractmethod
    def tally(self, said: Fields, true: Fields) -> Tallies: ...

    @abstractmethod
    def lines(self, said: Fields, true: Fields) -> Iterator[Line]: ...

    @property
    def blank(self) -> str:
        return self.form.replace("{}", "_")

    def cases(self) -> list[Case]:
        return list(map(self.case_of, self.dialogues(Split.TEST)))

    def case_of(self, dialogue: Dialogue) -> Case:
        question = f"{self.instruction} Answer by filling in this form:\n{self.blank}"
        asked = list(self.questions(dialogue))
        prompts = [Prompt(name, context, question) for name, context, _ in asked]
        truths = [self.form.format(*blanks) for _, _, blanks in asked]
        return Case(dialogue.id, prompts, truths, dialogue)

    def mark(self, case: Case, responses: Mapping[str, Response]) -> list[Item]:
        """Each prompt that has a response is an item."""
        pairs = zip(case.prompts, case.truths, strict=True)
        return [
            self.item(case.conversation, prompt, responses[prompt.id], truth)
            for prompt, truth in pairs
            if prompt.id in responses
        ]

    def item(self, conversation: str, prompt: Prompt, response: Response, truth: str) -> Item:
        said, true = self.parse(response.answer), self.parse(truth)
        unparsed = tuple(name for name, value in said.items() if value is None)
        marks = (tuple(self.lines(said, true)), self.tally(said, true), unparsed)
        item = Item(prompt.id, conversation, prompt.context, *marks)
        return replace(item, response=response.answer, reasoning=response.reasoning)

    def tally_reading(self, dialogue: Dialogue, reading: Any) -> Tallies:
        """A reading is put into words and scored as anyone's answers are."""
        pairs = zip(self.say(dialogue, reading), self.case_of(dialogue).truths, strict=True)
        each = by_metric([self.tally(self.parse(said), self.parse(true)) for said, true in pairs])
        return {metric: total(tallies) for metric, tallies in each.items()}

    def score(self, answers: Sequence[Answer], embed: Embed) -> Scores:
        """Answers that all bring their own truth need no dataset."""
        if bare := next((answer.row for answer in answers if not answer.truth), None):
            if nameless := next((answer.row for answer in answers if not answer.id), None):
                raise TomvizError(f"Row {bare} has no `ground_truth`, and row {nameless} no `id`.")
            return super().score(answers, embed)
        items = []
        for one in answers:
            if None in self.parse(one.truth).values():
                raise TomvizError(
                    f"Row {one.row}: the ground truth isn't in {self.name}'s form: {self.blank}"
                )
            items += [
                self.item(str(one.row), Prompt("", "", ""), Response(one.response), one.truth)
            ]
        note = "Scored on the file's own ground truth. Intervals take its rows as unrelated."
        return Scores.of(items, notes=[note])


def transcript(turns: Iterable[Turn], names: Sequence[str]) -> str:
    return "\n".join(f"{names[turn.speaker]}: {turn.text}" for turn in turns)
