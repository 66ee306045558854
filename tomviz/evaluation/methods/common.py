"""What the methods that read mental states, or that learn from FANToM, have in common."""

from collections.abc import Callable

from tomviz.evaluation.method import Answerer, Evaluation, Method
from tomviz.evaluation.task import Benchmark, Case, Response
from tomviz.evaluation.tasks.fantom import FANTOM, FantomCase
from tomviz.evaluation.tasks.negotiationtom import NEGOTIATIONTOM
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.features import layer_at

MORE_DATA = "It also learned from CaSiNo's other training dialogues."
_MIRRORED = (
    "It reads desires alone and gives each belief as the other agent's desire, which the labels "
    "always bear out. It is also told who was silent. The paper's methods had to learn both."
)


class TailoredMethod(Method):
    """One that is written for each of the paper's two benchmarks, and answers no other."""

    def answers(self, task: Benchmark) -> bool:
        return task in (NEGOTIATIONTOM, FANTOM)


def from_readings(read: Callable[[Dialogue], object], *notes: str) -> Answerer:
    """NegotiationToM's answers, from a reading of each whole dialogue."""

    def respond(case: Case) -> list[Response]:
        assert case.dialogue
        return list(map(Response, NEGOTIATIONTOM.say(case.dialogue, read(case.dialogue))))

    return Answerer(respond, (_MIRRORED, *notes))


def fantom_for_training(evaluation: Evaluation) -> list[FantomCase]:
    """A run on few conversations is a trial, and learns from few."""
    limit = evaluation.request.limit
    return FANTOM.split(is_test=False)[: limit and 4 * limit]


def middle_layer(evaluation: Evaluation) -> int:
    return layer_at(evaluation.run.model, sixteenths=9)
