"""Scoring answers on FANToM: each kind of question, and whole sets of them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tomviz.data.answer_files import Answer
from tomviz.data.fantom import Kind, Question
from tomviz.errors import TomvizError
from tomviz.evaluation.intervals import Estimate
from tomviz.evaluation.scoring.sheet import Benchmark, Prompt, Sheet, average, check_ids, pooled

Embed = Callable[[Sequence[str]], np.ndarray]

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
_GROUPS = {
    "answerability": (Kind.ANSWERABILITY_LIST, Kind.ANSWERABILITY_YES_NO),
    "access": (Kind.ACCESS_LIST, Kind.ACCESS_YES_NO),
}


@dataclass(frozen=True)
class _Mark:
    """`said` is the choice that was made, or the words, and None if there is no answer to read."""

    question: Question
    said: str | None
    right: bool


def prompt_for(question: Question) -> Prompt:
    asked = f"{question.text}\n{_HOW.get(question.kind, '')}".strip()
    return Prompt(question.id, question.context, asked)


def counted(
    questions: Sequence[Question], answers: Sequence[Answer], accessible: bool
) -> list[tuple[Question, str]]:
    """What counts in the sets that have any answer, with its response, which may be empty.

    The control takes only sets that are accessible throughout.
    """
    by_id = {question.id: question for question in questions}
    check_ids(answers, by_id, Benchmark.FANTOM)
    responses = {answer.id: answer.response for answer in answers}
    sets = {by_id[name].set for name in responses}
    sets -= {q.set for q in questions if accessible and not q.accessible}
    own = [q for q in questions if q.set in sets]
    own = [q for q in own if q.kind is Kind.FACT or q.accessible is accessible]
    if all(question.kind is Kind.FACT for question in own):
        raise TomvizError(f"No answer is from an {'' if accessible else 'in'}accessible set.")
    return [(question, responses.get(question.id, "")) for question in own]


def score_fantom(responses: Sequence[tuple[Question, str]], embed: Embed) -> Sheet:
    beliefs = [(q, said) for q, said in responses if q.kind is Kind.BELIEF and said]
    texts = sorted({text for q, said in beliefs for text in (said, *q.right, *q.wrong)})
    vectors = dict(zip(texts, embed(texts), strict=True)) if texts else {}
    marks = [_mark(question, response, vectors) for question, response in responses]

    def of(*kinds: Kind) -> list[_Mark]:
        return [mark for mark in marks if mark.question.kind in kinds]

    hard = set(Kind) - {Kind.FACT}
    columns: list[tuple[str, Callable[[Sequence[_Mark]], Estimate], list[_Mark]]] = [
        ("all_star", _whole_sets, of(*hard)),
        ("all", _whole_sets, of(*hard - {Kind.BELIEF})),
        ("belief_choice", _accuracy, of(Kind.CHOICE)),
        ("belief_distance", _accuracy, of(Kind.BELIEF)),
        ("belief_token_f1", _overlap, [mark for mark in of(Kind.BELIEF) if mark.right]),
    ]
    for group, (listed, yes_no) in _GROUPS.items():
        columns += [
            (f"{group}_all", _whole_sets, of(listed, yes_no)),
            (f"{group}_list", _accuracy, of(listed)),
            (f"{group}_yes_no", _weighted_f1, of(yes_no)),
        ]
    columns += [("fact_token_f1", _overlap, of(Kind.FACT))]
    unparsed = Counter(str(mark.question.kind) for mark in marks if mark.said is None)
    return Sheet(len(marks), {name: score(own) for name, score, own in columns if own}, unparsed)


def token_f1(said: str, truth: str) -> float:
    own, true = Counter(said.split()), Counter(truth.split())
    return 2 * (own & true).total() / max(own.total() + true.total(), 1)


def _mark(question: Question, response: str, vectors: Mapping[str, np.ndarray]) -> _Mark:
    lower = response.lower()
    if not response:
        return _Mark(question, None, False)
    match question.kind:
        case Kind.FACT:
            return _Mark(question, response, False)  # it has only a token F1
        case Kind.BELIEF:
            right, wrong = (vectors[one[0]] for one in (question.right, question.wrong))
            return _Mark(question, response, bool(vectors[response] @ (right - wrong) > 0))
        case Kind.ANSWERABILITY_LIST | Kind.ACCESS_LIST:
            named = _names_in(lower, question.right + question.wrong)
            return _Mark(question, response, named == set(question.right))
        case Kind.CHOICE:
            opening = re.match(r"\W*([ab])(?:[).:,]|\W*$)", lower)
            letters = set(re.findall(r"\(([ab])\)", lower)) | set(opening[1] if opening else "")
            said = letters.pop() if len(letters) == 1 else None
        case _:
            found = ((re.search(pattern, lower), pick) for pick, pattern in _PICKS.items())
            said = min(((at.start(), pick) for at, pick in found if at), default=(0, None))[1]
    return _Mark(question, said, said in question.right)


def _names_in(text: str, names: Collection[str]) -> set[str]:
    return {name for name in names if re.search(rf"\b{re.escape(name.lower())}\b", text)}


def _accuracy(marks: Sequence[_Mark]) -> Estimate:
    return average((mark.question.conversation, mark.right) for mark in marks)


def _whole_sets(marks: Sequence[_Mark]) -> Estimate:
    failed = {mark.question.set for mark in marks if not mark.right}
    sets = {mark.question.set: mark.question.conversation for mark in marks}
    return average((conversation, name not in failed) for name, conversation in sets.items())


def _overlap(marks: Sequence[_Mark]) -> Estimate:
    """As in FANToM's own scorer, letter case counts in a belief and not in a fact."""

    def of(mark: _Mark) -> float:
        texts = (mark.said or "", mark.question.right[0])
        return token_f1(*(t.lower() if mark.question.kind is Kind.FACT else t for t in texts))

    return average((mark.question.conversation, of(mark)) for mark in marks)


def _weighted_f1(marks: Sequence[_Mark]) -> Estimate:
    def tally(mark: _Mark) -> np.ndarray:
        claimed, true = np.array([[mark.said or ""], mark.question.right]) == _YES_NO
        return np.concatenate([claimed & true, claimed, true])

    def formula(total: np.ndarray) -> np.ndarray:
        hits, claims, truths = np.split(total, 3, axis=-1)
        return (2 * hits / np.maximum(claims + truths, 1) * truths).sum(-1) / truths.sum(-1)

    return pooled(((mark.question.conversation, tally(mark)) for mark in marks), formula)
