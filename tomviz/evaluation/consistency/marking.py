"""From responses to their stored form, and from that to figures and items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from tomviz.evaluation.consistency.cases import Case
from tomviz.evaluation.consistency.fantom_items import fantom_items
from tomviz.evaluation.consistency.form_items import form_item
from tomviz.evaluation.consistency.items import Item
from tomviz.evaluation.consistency.methods.interface import Response
from tomviz.evaluation.consistency.quoting import with_quotes, without_quotes
from tomviz.evaluation.scoring import fantom, negotiation
from tomviz.evaluation.scoring.exams import tasks_on
from tomviz.evaluation.scoring.sheet import Benchmark, Sheet

MAIN, CONTROL = "main", "accessible"


@dataclass(frozen=True)
class Marked:
    sheet: Sheet
    items: list[Item]


def stored(case: Case, responses: Sequence[Response], embed: fantom.Embed) -> pd.DataFrame:
    """`nearer` is the embedder's verdict on a free belief, kept so that browsing needs no model."""
    answers = zip(case.questions, (response.answer for response in responses), strict=False)
    nearer = fantom.nearer_the_truth(list(answers), embed)
    rows = [
        (name, without_quotes(r.answer, text), without_quotes(r.reasoning, text), name in nearer)
        for (name, text), r in zip(_sources(case).items(), responses, strict=True)
    ]
    return pd.DataFrame(rows, columns=["id", "answer", "reasoning", "nearer"])


def marked(cases: Sequence[Case], table: pd.DataFrame) -> dict[str, Marked]:
    """Under MAIN, and for FANToM's sets in which nobody missed anything, under CONTROL."""
    rows = table.set_index("id")
    sources = {name: text for case in cases for name, text in _sources(case).items()}
    answers, reasonings = (
        {name: with_quotes(rows.at[name, column], text) for name, text in sources.items()}
        for column in ("answer", "reasoning")
    )
    if cases[0].dialogue:
        return {MAIN: _rounds(cases, answers, reasonings)}
    asked, nearer = [q for case in cases for q in case.questions], set(rows.index[rows["nearer"]])
    found = {}
    for group in (MAIN, CONTROL):
        if counted := fantom.counting(asked, accessible=group == CONTROL):
            marks = [fantom.mark(q, answers[q.id], nearer) for q in counted]
            found[group] = Marked(fantom.sheet_of(marks), fantom_items(marks, reasonings))
    return found


def _rounds(
    cases: Sequence[Case], answers: Mapping[str, str], reasonings: Mapping[str, str]
) -> Marked:
    benchmark = Benchmark.NEGOTIATIONTOM
    tasks = [t for case in cases if case.dialogue for t in tasks_on(benchmark, case.dialogue)]
    said = [(task, answers[task.prompt.id]) for task in tasks]
    rows = [negotiation.Row.of(benchmark, t.dialogue, text, t.truth) for t, text in said]
    items = [form_item(benchmark, t, text, reasonings[t.prompt.id]) for t, text in said]
    return Marked(negotiation.sheet_of(benchmark, rows), items)


def _sources(case: Case) -> dict[str, str]:
    """By question, the dataset's text that its response could quote."""
    if case.dialogue:
        whole = "\n".join(turn.text for turn in case.dialogue.turns)
        return {prompt.id: whole for prompt in case.prompts}
    shared = "\n".join([case.questions[0].context, *(q.text for q in case.questions)])
    return {question.id: shared for question in case.questions}
