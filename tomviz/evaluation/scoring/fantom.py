"""Scoring answers on FANToM: each kind of question, and whole sets of them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tomviz.data.answer_files import Answer
from tomviz.data.fantom import Kind, Question
from tomviz.errors import TomvizError
from tomviz.evaluation.scoring.sheet import Benchmark, Prompt, Sheet, average, check_ids, pooled
from tomviz.intervals import Estimate

Embed = Callable[[Sequence[str]], np.ndarray]

STAND_IN = "Free beliefs are compared by all-MiniLM-L6-v2, in place of all-roberta-large-v1."

_YES_NO = ("yes", "no")
_PICKS = {
    "yes": r"\b(?:yes|true|knows)\b",
    "no": r"\b(?:no|false|does(?: not|n't) know)\b",
}
_HOW = {
    Kind.CHOICE: "Answer with (a) or (b).",
    Kind.ANSWERABILITY_YES_NO: "Answer with yes or no.",
    Kind.ACCESS_YES_NO: "Answer with yes or no.",
}


@dataclass(frozen=True)
class Mark:
    """`said` is the choice that was made, or the words, and None if there is no answer to read."""

    question: Question
    response: str
    said: str | None
    right: bool


@dataclass(frozen=True)
class Column:
    """A metric, and the answers that count in it."""

    score: Callable[[Sequence[Mark]], Estimate]
    kinds: Collection[Kind]
    only_right: bool = False

    def counts(self, one: Mark) -> bool:
        return one.question.kind in self.kinds and (one.right or not self.only_right)


def prompt_for(question: Question) -> Prompt:
    asked = f"{question.text}\n{_HOW.get(question.kind, '')}".strip()
    return Prompt(question.id, question.context, asked)


def counted(
    questions: Sequence[Question], answers: Sequence[Answer], accessible: bool
) -> list[tuple[Question, str]]:
    """What counts in the sets that have any answer, with its response, which may be empty."""
    by_id = {question.id: question for question in questions}
    check_ids(answers, by_id, Benchmark.FANTOM)
    responses = {answer.id: answer.response for answer in answers}
    sets = {by_id[name].set for name in responses}
    if not (own := counting([q for q in questions if q.set in sets], accessible)):
        raise TomvizError(f"No answer is from an {'' if accessible else 'in'}accessible set.")
    return [(question, responses.get(question.id, "")) for question in own]


def counting(questions: Sequence[Question], accessible: bool) -> list[Question]:
    """What counts in the headline, or in the control, whose sets are accessible throughout."""
    mixed = {q.set for q in questions if not q.accessible}
    own = [q for q in questions if (q.set in mixed) is not accessible]
    return [q for q in own if q.kind is Kind.FACT or q.accessible is accessible]


def score_fantom(responses: Sequence[tuple[Question, str]], embed: Embed) -> Sheet:
    nearer = nearer_the_truth(responses, embed)
    return sheet_of([mark(question, response, nearer) for question, response in responses])


def nearer_the_truth(responses: Sequence[tuple[Question, str]], embed: Embed) -> set[str]:
    """The ids of the free beliefs that are nearer their right answer than their wrong one."""
    beliefs = [(q, said) for q, said in responses if q.kind is Kind.BELIEF and said]
    texts = sorted({text for q, said in beliefs for text in (said, *q.right, *q.wrong)})
    at = dict(zip(texts, embed(texts), strict=True)) if texts else {}
    return {q.id for q, said in beliefs if at[said] @ (at[q.right[0]] - at[q.wrong[0]]) > 0}


def sheet_of(marks: Sequence[Mark]) -> Sheet:
    figures = {
        name: column.score(own)
        for name, column in COLUMNS.items()
        if (own := list(filter(column.counts, marks)))
    }
    unparsed = Counter(str(one.question.kind) for one in marks if one.said is None)
    return Sheet(len(marks), figures, unparsed)


def token_f1(said: str, truth: str) -> float:
    own, true = Counter(said.split()), Counter(truth.split())
    return 2 * (own & true).total() / max(own.total() + true.total(), 1)


def mark(question: Question, response: str, nearer: Collection[str]) -> Mark:
    lower, marked = response.lower(), partial(Mark, question, response)
    if not response:
        return marked(None, False)
    match question.kind:
        case Kind.FACT:
            return marked(response, False)  # it has only a token F1
        case Kind.BELIEF:
            return marked(response, question.id in nearer)
        case Kind.ANSWERABILITY_LIST | Kind.ACCESS_LIST:
            named = names_in(response, question.right + question.wrong)
            return marked(response, named == set(question.right))
        case Kind.CHOICE:
            opening = re.match(r"\W*([ab])(?:[).:,]|\W*$)", lower)
            letters = set(re.findall(r"\(([ab])\)", lower)) | set(opening[1] if opening else "")
            said = letters.pop() if len(letters) == 1 else None
        case _:
            found = ((re.search(pattern, lower), pick) for pick, pattern in _PICKS.items())
            said = min(((at.start(), pick) for at, pick in found if at), default=(0, None))[1]
    return marked(said, said in question.right)


def names_in(text: str, names: Collection[str]) -> set[str]:
    return {name for name in names if re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE)}


def _accuracy(marks: Sequence[Mark]) -> Estimate:
    return average((one.question.conversation, one.right) for one in marks)


def _whole_sets(marks: Sequence[Mark]) -> Estimate:
    failed = {one.question.set for one in marks if not one.right}
    sets = {one.question.set: one.question.conversation for one in marks}
    return average((conversation, name not in failed) for name, conversation in sets.items())


def _overlap(marks: Sequence[Mark]) -> Estimate:
    """As in FANToM's own scorer, letter case counts in a belief and not in a fact."""

    def of(one: Mark) -> float:
        texts = (one.said or "", one.question.right[0])
        return token_f1(*(t.lower() if one.question.kind is Kind.FACT else t for t in texts))

    return average((one.question.conversation, of(one)) for one in marks)


def _weighted_f1(marks: Sequence[Mark]) -> Estimate:
    def tally(one: Mark) -> np.ndarray:
        claimed, true = np.array([[one.said or ""], one.question.right]) == _YES_NO
        return np.concatenate([claimed & true, claimed, true])

    def formula(total: np.ndarray) -> np.ndarray:
        hits, claims, truths = np.split(total, 3, axis=-1)
        return (2 * hits / np.maximum(claims + truths, 1) * truths).sum(-1) / truths.sum(-1)

    return pooled(((one.question.conversation, tally(one)) for one in marks), formula)


_HARD = set(Kind) - {Kind.FACT}
COLUMNS = {
    "all_star": Column(_whole_sets, _HARD),
    "all": Column(_whole_sets, _HARD - {Kind.BELIEF}),
    "belief_choice": Column(_accuracy, {Kind.CHOICE}),
    "belief_distance": Column(_accuracy, {Kind.BELIEF}),
    "belief_token_f1": Column(_overlap, {Kind.BELIEF}, only_right=True),
    "answerability_all": Column(_whole_sets, {Kind.ANSWERABILITY_LIST, Kind.ANSWERABILITY_YES_NO}),
    "answerability_list": Column(_accuracy, {Kind.ANSWERABILITY_LIST}),
    "answerability_yes_no": Column(_weighted_f1, {Kind.ANSWERABILITY_YES_NO}),
    "access_all": Column(_whole_sets, {Kind.ACCESS_LIST, Kind.ACCESS_YES_NO}),
    "access_list": Column(_accuracy, {Kind.ACCESS_LIST}),
    "access_yes_no": Column(_weighted_f1, {Kind.ACCESS_YES_NO}),
    "fact_token_f1": Column(_overlap, {Kind.FACT}),
}
