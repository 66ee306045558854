"""Marking FANToM's questions, the metrics that they count in, and its sets as items."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tomviz.evaluation.metrics import CONTROL, MAIN, Audience, Item, Line, Tally, f1, share
from tomviz.evaluation.task import Response
from tomviz.evaluation.tasks.fantom_sets import LISTS, Kind, Question, longest_silence, turns_in

_PICKS = {
    "yes": r"\b(?:yes|true|knows)\b",
    "no": r"\b(?:no|false|does(?: not|n't) know)\b",
}
_NAMES = {
    Kind.ANSWERABILITY_LIST: "list of who could answer",
    Kind.ANSWERABILITY_YES_NO: "answer on whether {} could answer",
    Kind.ACCESS_LIST: "list of who has the information",
    Kind.ACCESS_YES_NO: "answer on whether {} has the information",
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


def _marked(question: Question, response: Response) -> Mark:
    text, lower, found = response.answer, response.answer.lower(), partial(Mark, question, response)
    if not text:
        return found(None, False)
    match question.kind:
        case Kind.FACT:
            return found(text, False)  # it has only a token F1
        case Kind.BELIEF:
            return found(text, response.nearer)
        case Kind.ANSWERABILITY_LIST | Kind.ACCESS_LIST:
            named = _names_in(text, question.right + question.wrong)
            return found(text, named == set(question.right))
        case Kind.CHOICE:
            opening = re.match(r"\W*([ab])(?:[).:,]|\W*$)", lower)
            letters = set(re.findall(r"\(([ab])\)", lower)) | set(opening[1] if opening else "")
            said = letters.pop() if len(letters) == 1 else None
        case _:
            picks = ((re.search(pattern, lower), pick) for pick, pattern in _PICKS.items())
            said = min(((at.start(), pick) for at, pick in picks if at), default=(0, None))[1]
    return found(said, said in question.right)


def _names_in(text: str, names: Collection[str]) -> set[str]:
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


def items_of(questions: Sequence[Question], responses: Mapping[str, Response]) -> list[Item]:
    """A question that has no response is wrong."""
    sets = defaultdict(list)
    for question in questions:
        sets[question.set].append(_marked(question, responses.get(question.id, Response(""))))
    return list(map(_item, sets.values()))


def _item(marks: Sequence[Mark]) -> Item:
    first = marks[0].question
    lists, turns = [m.question for m in marks if m.question.kind in LISTS], turns_in(first.context)
    heard, unaware = (lists[0].right, lists[0].wrong) if lists else ((), (first.leaver,))
    missed = tuple(name for name in unaware if name in dict(turns))
    away = longest_silence(turns, first.leaver)
    audience = Audience(heard, missed, first.leaver, away, first.missed)
    claims = {mark: _claims(mark, (*heard, *missed)) for mark in marks}
    lines = tuple(
        Line(
            mark.question.text,
            mark.response.answer or "(no answer)",
            ", ".join(mark.question.right),
            None if mark.question.kind is Kind.FACT else mark.right,
            _metrics(mark),
            (*_on_who_knows(mark, claims), *_on_belief(mark, marks)),
            mark.response.reasoning,
        )
        for mark in marks
    )
    tallies = {name: column.tally(marks) for name, column in COLUMNS.items()}
    unparsed = tuple(str(mark.question.kind) for mark in marks if mark.said is None)
    group = CONTROL if all(mark.question.accessible for mark in marks) else MAIN
    about = (first.set, first.conversation, first.context)
    return Item(*about, lines, tallies, unparsed, group, audience=audience)


def _metrics(mark: Mark) -> frozenset[str]:
    counted = {name for name, column in COLUMNS.items() if column.counts(mark)}
    return frozenset(counted | ({"single"} if "all_star" in counted else set()))


def _claims(mark: Mark, names: Sequence[str]) -> dict[str, bool]:
    """Whether the answer says that each person knows, for those whom it covers."""
    if mark.said is None or mark.question.kind not in _NAMES:
        return {}
    if mark.question.kind in LISTS:
        listed = _names_in(mark.said, names)
        return {name: name in listed for name in names}
    return {name: mark.said == "yes" for name in names if mark.question.asks_about(name)}


def _on_who_knows(mark: Mark, claims: Mapping[Mark, Mapping[str, bool]]) -> Iterator[str]:
    for other, theirs in claims.items():
        if names := [name for name, own in claims[mark].items() if theirs.get(name, own) != own]:
            what = _NAMES[other.question.kind].format(names[0])
            about = f", on {' and '.join(names)}" if other.question.kind in LISTS else ""
            yield f"It contradicts the {what}{about}."


def _on_belief(mark: Mark, marks: Sequence[Mark]) -> Iterator[str]:
    """A belief is asked twice: for a free answer, and as a choice."""
    twins = {Kind.BELIEF: (Kind.CHOICE, "choice"), Kind.CHOICE: (Kind.BELIEF, "free answer")}
    kind, name = twins.get(mark.question.kind, (None, ""))
    for other in marks:
        is_twin = (other.question.kind, other.question.number) == (kind, mark.question.number)
        if is_twin and mark.said and other.said and other.right != mark.right:
            yield f"It contradicts the {name} on the same belief."
