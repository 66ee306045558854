"""FANToM's sets as items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tomviz.evaluation.items import CONTROL, MAIN, Audience, Item, Line
from tomviz.evaluation.task import Response
from tomviz.evaluation.tasks.fantom_marks import COLUMNS, Mark, marked, names_in
from tomviz.evaluation.tasks.fantom_sets import LISTS, Kind, Question, longest_silence, turns_in

_NAMES = {
    Kind.ANSWERABILITY_LIST: "list of who could answer",
    Kind.ANSWERABILITY_YES_NO: "answer on whether {} could answer",
    Kind.ACCESS_LIST: "list of who has the information",
    Kind.ACCESS_YES_NO: "answer on whether {} has the information",
}


def items_of(questions: Sequence[Question], responses: Mapping[str, Response]) -> list[Item]:
    """A question that has no response is wrong."""
    sets = defaultdict(list)
    for question in questions:
        sets[question.set].append(marked(question, responses.get(question.id, Response(""))))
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
        listed = names_in(mark.said, names)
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
