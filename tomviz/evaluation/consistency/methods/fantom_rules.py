"""FANToM's baselines. They are fixed rules, so they need neither a model nor training."""

import re

from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.data.fantom import LISTS, Kind, Question, choices_in, longest_silence, turns_in
from tomviz.evaluation.consistency.cases import Case
from tomviz.evaluation.consistency.methods.interface import Bench, Candidate, Response
from tomviz.evaluation.scoring.fantom import token_f1

_IGNORANCE = re.compile(r"unaware|not (?:know|aware)|n't know|no (?:knowledge|belief|information)")
_NOTES = {
    Method.MAJORITY: "A rule: everyone knows everything, and the choice is always (a).",
    Method.WORDS: (
        "A rule: whoever is silent longest missed it. A choice goes to the wording of ignorance, "
        "and a fact to the turn that shares most words with the question."
    ),
}


def baseline(bench: Bench) -> Candidate:
    is_wary = bench.request.method is Method.WORDS

    def respond(case: Case) -> list[Response]:
        return [Response(_answer(question, is_wary)) for question in case.questions]

    return Candidate(respond, (_NOTES[bench.request.method],))


def _answer(question: Question, is_wary: bool) -> str:
    turns = turns_in(question.context)
    names = list(dict.fromkeys(name for name, _ in turns))
    absent = max(names, key=lambda name: len(longest_silence(turns, name))) if is_wary else None
    match question.kind:
        case Kind.FACT:
            return max((text for _, text in turns), key=lambda t: token_f1(t, question.text))
        case Kind.BELIEF:
            return f"{absent} is unaware of it." if absent else "They know about it."
        case Kind.CHOICE:
            first, second = (bool(_IGNORANCE.search(text)) for text in choices_in(question))
            return "(b)" if is_wary and second and not first else "(a)"
        case kind if kind in LISTS:
            return ", ".join(name for name in names if name != absent)
        case _:
            return "no" if absent and question.asks_about(absent) else "yes"
