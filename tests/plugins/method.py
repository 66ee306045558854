"""A baseline that repeats the last word it read: `tomviz eval fantom --method last-word`."""

from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Method
from tomviz.evaluation.task import Benchmark, Case, Response


class LastWord(Method):
    name, title = "last-word", "Last word"
    uses_model = False

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        def respond(case: Case) -> list[Response]:
            return [Response(prompt.context.split()[-1]) for prompt in case.prompts]

        return Answerer(respond, notes=["It never reads the question."])


METHODS.add(LastWord())
