"""FANToM: who knows what, after someone has missed part of a conversation."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from tomviz.data.downloads import is_sample
from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import Item, Scores
from tomviz.evaluation.task import (
    TASKS,
    Answer,
    Benchmark,
    Case,
    Embed,
    Prompt,
    Response,
    WorkedExample,
    worked_examples,
)
from tomviz.evaluation.tasks.fantom_marks import COLUMNS, items_of
from tomviz.evaluation.tasks.fantom_sets import Context, Kind, Question, load_fantom
from tomviz.storage import digest

_TEST_SHARE = 0.3  # as in the paper
_STAND_IN = "Free beliefs are compared by all-MiniLM-L6-v2, in place of all-roberta-large-v1."
_HOW = {
    Kind.CHOICE: "Answer with (a) or (b).",
    Kind.ANSWERABILITY_YES_NO: "Answer with yes or no.",
    Kind.ACCESS_YES_NO: "Answer with yes or no.",
}


@dataclass(frozen=True)
class FantomCase(Case):
    questions: Sequence[Question] = ()

    @classmethod
    def of(cls, questions: Iterable[Question]) -> "FantomCase":
        own = tuple(questions)
        truths = [", ".join(question.right) for question in own]
        return cls(str(own[0].conversation), list(map(prompt_for, own)), truths, questions=own)

    @property
    def checksum(self) -> str:
        return digest([(q.id, q.context, q.text, q.right) for q in self.questions])

    @property
    def text(self) -> str:
        return "\n".join([self.questions[0].context, *(q.text for q in self.questions)])


@dataclass(frozen=True)
class Fantom(Benchmark):
    """A file of answers may be to the full `context`, or to the `accessible` control."""

    context: Context = Context.SHORT
    accessible: bool = False

    name, title, order = "fantom", "FANToM", 4
    columns = {name: column.title for name, column in COLUMNS.items()}
    ladder = {
        "single": "One question",
        "answerability_all": "Who could answer",
        "all": "and the rest (ALL)",
        "all_star": "and free answers (ALL*)",
    }
    needs_embedder = True

    def cases(self) -> list[Case]:
        return [*self.split(is_test=True)]

    def split(self, is_test: bool) -> list[FantomCase]:
        """A conversation's sets stay together, since they share most of their text."""
        asked = load_fantom(self.context)
        counted = {*_counting(asked, accessible=False), *_counting(asked, accessible=True)}
        own = [q for q in asked if q in counted and _is_test(q.conversation) is is_test]
        if not own:
            where = "in" if is_test else "outside"
            raise TomvizError(f"FANToM's sample has no conversation {where} the test split.")
        own.sort(key=lambda question: (question.conversation, question.context))
        groups = groupby(own, lambda question: (question.conversation, question.context))
        return [FantomCase.of(group) for _, group in groups]

    def answered_by(self, ids: Collection[str]) -> list[Case]:
        """A run on a sample answered only some of a conversation's sets."""
        places = {name: place for place, name in enumerate(ids)}
        asked = ([q for q in case.questions if q.id in places] for case in self.split(is_test=True))
        return [FantomCase.of(sorted(own, key=lambda q: places[q.id])) for own in asked if own]

    def mark(self, case: Case, responses: Mapping[str, Response]) -> list[Item]:
        assert isinstance(case, FantomCase)
        return items_of(case.questions, responses)

    def nearer(self, case: Case, responses: Mapping[str, Response], embed: Embed) -> set[str]:
        """The free beliefs that are nearer their right answer than their wrong one."""
        assert isinstance(case, FantomCase)
        asked = (q for q in case.questions if q.kind is Kind.BELIEF and q.id in responses)
        beliefs = [(q, said) for q in asked if (said := responses[q.id].answer)]
        texts = sorted({text for q, said in beliefs for text in (said, *q.right, *q.wrong)})
        at = dict(zip(texts, embed(texts), strict=True)) if texts else {}
        return {q.id for q, said in beliefs if at[said] @ (at[q.right[0]] - at[q.wrong[0]]) > 0}

    def examples(self) -> Sequence[WorkedExample]:
        return worked_examples(self.name)

    def notes(self) -> Sequence[str]:
        sample = ["From a sample of FANToM, not the whole of it."] * is_sample()
        return (
            *sample,
            "Its test split keeps conversations whole, and the paper's didn't.",
            _STAND_IN,
        )

    def prompts(self) -> list[Prompt]:
        """Anyone else may be scored on the whole of it, and not only on our test split."""
        return list(map(prompt_for, load_fantom(self.context)))

    def score(self, answers: Sequence[Answer], embed: Embed) -> Scores:
        """On the sets that have any answer."""
        asked = load_fantom(self.context)
        said = self.responses_in(answers, [question.id for question in asked])
        begun = {question.set for question in asked if question.id in said}
        if not (own := _counting([q for q in asked if q.set in begun], self.accessible)):
            raise TomvizError(
                f"No answer is from an {'' if self.accessible else 'in'}accessible set."
            )
        nearer = self.nearer(FantomCase.of(own), said, embed)
        items = items_of(own, {id: replace(r, nearer=id in nearer) for id, r in said.items()})
        whole = f"{len({q.set for q in asked})} sets {'in a sample ' * is_sample()}of FANToM"
        return Scores.of(items, len(own), [f"From {len(items)} of the {whole}.", _STAND_IN])


def prompt_for(question: Question) -> Prompt:
    asked = f"{question.text}\n{_HOW.get(question.kind, '')}".strip()
    return Prompt(question.id, question.context, asked)


def _counting(questions: Sequence[Question], accessible: bool) -> list[Question]:
    """What counts in the headline, or in the control, whose sets are accessible throughout."""
    mixed = {q.set for q in questions if not q.accessible}
    own = [q for q in questions if (q.set in mixed) is not accessible]
    return [q for q in own if q.kind is Kind.FACT or q.accessible is accessible]


def _is_test(conversation: int) -> bool:
    return int(digest("split", conversation)[:8], 16) / 16**8 < _TEST_SHARE


FANTOM = TASKS.add(Fantom())
