"""Scoring answers on CaSiNo, CraigslistBargain and NegotiationToM."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from tomviz.data.answer_files import Answer
from tomviz.errors import TomvizError
from tomviz.evaluation.negotiation.metrics import f1, price_errors, r_squared
from tomviz.evaluation.scoring import forms
from tomviz.evaluation.scoring.exams import exam
from tomviz.evaluation.scoring.forms import FORMS, Fields
from tomviz.evaluation.scoring.sheet import Benchmark, Sheet, average, check_ids, pooled
from tomviz.intervals import Estimate


@dataclass(frozen=True)
class Row:
    conversation: str
    said: Fields
    true: Fields

    @classmethod
    def of(cls, benchmark: Benchmark, conversation: str, response: str, truth: str) -> Self:
        return cls(conversation, *map(FORMS[benchmark].parse, (response, truth)))


def score_negotiation(benchmark: Benchmark, answers: Sequence[Answer]) -> Sheet:
    """Answers that all bring their own truth need no dataset."""
    form, notes = FORMS[benchmark], []
    if all(answer.truth for answer in answers):
        truths = [(str(answer.row), answer.truth) for answer in answers]
        notes.append("Scored on the file's own ground truth. Intervals take its rows as unrelated.")
    else:
        tasks = {task.prompt.id: task for task in exam(benchmark)}
        if lacking := [answer.row for answer in answers if not answer.id]:
            bare = next(answer.row for answer in answers if not answer.truth)
            raise TomvizError(f"Row {bare} has no `ground_truth`, and row {lacking[0]} no `id`.")
        check_ids(answers, tasks, benchmark)
        truths = [(tasks[answer.id].dialogue, tasks[answer.id].truth) for answer in answers]
        notes.append(f"The file answers {len(answers):,} of the {len(tasks):,} test questions.")

    rows = []
    for answer, (conversation, truth) in zip(answers, truths, strict=True):
        rows.append(Row.of(benchmark, conversation, answer.response, truth))
        if None in rows[-1].true.values():
            raise TomvizError(
                f"Row {answer.row}: the ground truth isn't in {benchmark}'s form: {form.blank}"
            )
    return replace(sheet_of(benchmark, rows), notes=tuple(notes))


def sheet_of(benchmark: Benchmark, rows: Sequence[Row]) -> Sheet:
    unparsed = Counter(name for row in rows for name, value in row.said.items() if value is None)
    return Sheet(len(rows), _FIGURES[benchmark](rows), unparsed)


def _all_right(rows: Sequence[Row], names: Iterable[str]) -> Estimate:
    names = list(names)
    return average((r.conversation, all(r.said[n] == r.true[n] for n in names)) for r in rows)


def _casino(rows: Sequence[Row]) -> dict[str, Estimate]:
    each = {role: _all_right(rows, [role]) for role in forms.ROLES}
    return {"both": _all_right(rows, forms.ROLES), **each}


def _craigslist(rows: Sequence[Row]) -> dict[str, Estimate]:
    """A price that can't be parsed counts as 0."""
    if any(len({row.true[who] for row in rows}) == 1 for who in forms.TRADERS):
        raise TomvizError("R² needs true prices that differ. Score more answers at once.")
    return {
        who: pooled(
            ((r.conversation, price_errors(r.said[who] or 0, r.true[who])) for r in rows),
            r_squared,
            scale=1,
        )
        for who in sorted(forms.TRADERS)
    }


def _negotiationtom(rows: Sequence[Row]) -> dict[str, Estimate]:
    slots = {
        state: [forms.slot(agent, state, level) for agent in forms.AGENTS for level in forms.LEVELS]
        for state in forms.STATES
    }
    counts = [(row.conversation, _intent_counts(row)) for row in rows]
    return {
        **{state: _all_right(rows, names) for state, names in slots.items()},
        "intent_micro": pooled(counts, partial(f1, macro=False)),
        "intent_macro": pooled(counts, partial(f1, macro=True)),
        "all": _all_right(rows, rows[0].true),
    }


def _intent_counts(row: Row) -> np.ndarray:
    """Hits, claims and truths for each intent, over the union of both agents'."""
    claimed, true = (
        np.isin(forms.INTENTS, [name for own in fields["intents"] or () for name in own])
        for fields in (row.said, row.true)
    )
    return np.concatenate([claimed & true, claimed, true])


_FIGURES = {
    Benchmark.CASINO: _casino,
    Benchmark.CRAIGSLIST: _craigslist,
    Benchmark.NEGOTIATIONTOM: _negotiationtom,
}
