"""Two baselines that use no model: the words alone, and the same answer every time."""

import re

from tomviz.evaluation.method import METHODS, Answerer, Evaluation
from tomviz.evaluation.methods import common
from tomviz.evaluation.scorecards.baselines import campsite_baselines
from tomviz.evaluation.task import Benchmark, Response
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.evaluation.tasks.fantom_marks import token_f1
from tomviz.evaluation.tasks.fantom_sets import (
    LISTS,
    Kind,
    Question,
    choices_in,
    longest_silence,
    turns_in,
)
from tomviz.negotiation.parts.request import Trainable
from tomviz.negotiation.parts.run import dialogues_for

_IGNORANCE = re.compile(r"unaware|not (?:know|aware)|n't know|no (?:knowledge|belief|information)")


class Baseline(common.TailoredMethod):
    """On FANToM it is a fixed `rule`. On NegotiationToM it learns from the probes' dialogues."""

    uses_model = False
    rule: str

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            is_wary = isinstance(self, WordsAlone)
            return Answerer(
                lambda c: [Response(_rule(q, is_wary)) for q in c.questions], [self.rule]
            )
        return common.from_readings(campsite_baselines(dialogues_for(Trainable.PROBES))[self.name])


class WordsAlone(Baseline):
    name, title, order = "words", "Words alone", 6
    rule = (
        "A rule: whoever is silent longest missed it. A choice goes to the wording of ignorance, "
        "and a fact to the turn that shares most words with the question."
    )


class Majority(Baseline):
    name, title, order = "majority", "Always the same", 7
    rule = "A rule: everyone knows everything, and the choice is always (a)."


def _rule(question: Question, is_wary: bool) -> str:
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


METHODS.add(WordsAlone())
METHODS.add(Majority())
