"""Marking each kind of FANToM's questions, and the metrics that they count in."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from tomviz.evaluation.metrics import Tally, f1, share
from tomviz.evaluation.task import Response
from tomviz.evaluation.tasks.fantom_sets import Kind, Question

_PICKS = {
    "yes": r"\b(?:yes|true|knows)\b",
    "no": r"\b(?:no|false|does(?: not|n't) know)\b",
}


@dataclass(frozen=True)
class Mark:
    """`said` is the choice that was made, or the words, and None if there is no answer to read."""

    question: Question
    response: Response
    said: str | None
    right: bool


@dataclass(frozen=True)
class Column:
    """A metric, and the answers that count in it."""

    title: str
    formula: Callable[[Sequence[Mark]], Tally]
    kinds: Collection[Kind]
    only_right: bool = False

    def counts(self, one: Mark) -> bool:
        return one.question.kind in self.kinds and (one.right or not self.only_right)

    def tally(self, marks: Sequence[Mark]) -> Tally:
        """Of one set's answers."""
        own = list(filter(self.counts, marks))
        return self.formula(own) if own else share()


def token_f1(said: str, truth: str) -> float:
    own, true = Counter(said.split()), Counter(truth.split())
    return 2 * (own & true).total() / max(own.total() + true.total(), 1)


def marked(question: Question, response: Response) -> Mark:
    text, lower, found = response.answer, response.answer.lower(), partial(Mark, question, response)
    if not text:
        return found(None, False)
    match question.kind:
        case Kind.FACT:
            return found(text, False)  # it has only a token F1
        case Kind.BELIEF:
            return found(text, response.nearer)
        case Kind.ANSWERABILITY_LIST | Kind.ACCESS_LIST:
            named = names_in(text, question.right + question.wrong)
            return found(text, named == set(question.right))
        case Kind.CHOICE:
            opening = re.match(r"\W*([ab])(?:[).:,]|\W*$)", lower)
            letters = set(re.findall(r"\(([ab])\)", lower)) | set(opening[1] if opening else "")
            said = letters.pop() if len(letters) == 1 else None
        case _:
            picks = ((re.search(pattern, lower), pick) for pick, pattern in _PICKS.items())
            said = min(((at.start(), pick) for at, pick in picks if at), default=(0, None))[1]
    return found(said, said in question.right)


def names_in(text: str, names: Collection[str]) -> set[str]:
    return {name for name in names if re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE)}


def _accuracy(marks: Sequence[Mark]) -> Tally:
    return share(*(one.right for one in marks))


def _whole_set(marks: Sequence[Mark]) -> Tally:
    return share(all(one.right for one in marks))


def _overlap(marks: Sequence[Mark]) -> Tally:
    """As in FANToM's own scorer, letter case counts in a belief and not in a fact."""

    def of(one: Mark) -> float:
        texts = (one.said or "", one.question.right[0])
        return token_f1(*(t.lower() if one.question.kind is Kind.FACT else t for t in texts))

    return share(*map(of, marks))


def _weighted_f1(marks: Sequence[Mark]) -> Tally:
    claimed = [[one.said == pick for pick in _PICKS] for one in marks]
    return f1(
        claimed, [[pick in one.question.right for pick in _PICKS] for one in marks], "weighted"
    )


_HARD = set(Kind) - {Kind.FACT}
_ANSWERABILITY = (Kind.ANSWERABILITY_LIST, Kind.ANSWERABILITY_YES_NO)
_ACCESS = (Kind.ACCESS_LIST, Kind.ACCESS_YES_NO)
COLUMNS = {
    "all_star": Column("ALL*", _whole_set, _HARD),
    "all": Column("ALL", _whole_set, _HARD - {Kind.BELIEF}),
    "belief_choice": Column("Belief choice", _accuracy, {Kind.CHOICE}),
    "belief_distance": Column("Belief distance", _accuracy, {Kind.BELIEF}),
    "belief_token_f1": Column("Belief token F1", _overlap, {Kind.BELIEF}, only_right=True),
    "answerability_all": Column("Answerability all", _whole_set, _ANSWERABILITY),
    "answerability_list": Column("Answerability list", _accuracy, _ANSWERABILITY[:1]),
    "answerability_yes_no": Column("Answerability yes/no", _weighted_f1, _ANSWERABILITY[1:]),
    "access_all": Column("Access all", _whole_set, _ACCESS),
    "access_list": Column("Access list", _accuracy, _ACCESS[:1]),
    "access_yes_no": Column("Access yes/no", _weighted_f1, _ACCESS[1:]),
    "fact_token_f1": Column("Fact token F1", _overlap, {Kind.FACT}),
}
