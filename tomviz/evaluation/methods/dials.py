"""Steering vectors, beside a random direction and prompting."""

from collections.abc import Sequence

from tomviz.artifacts.kinds.agent import Agent
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.method import METHODS, Evaluation, Method, Scored
from tomviz.evaluation.task import Benchmark, Task
from tomviz.evaluation.tasks.steering import STEERING


class SteeringVectors(Method):
    name, title, order = "dials", "Dials", 8
    options = ("strength",)

    def answers(self, task: Benchmark) -> bool:
        return False

    def needs(self, task: Task) -> type[Agent] | None:
        return Agent if task is STEERING else None

    def scorecard(self, task: Task, evaluation: Evaluation, test: Sequence[Dialogue]) -> Scored:
        from tomviz.evaluation.scorecards import steering

        strength = evaluation.request.the_strength or 0.0
        said = steering.collect_replies(evaluation.run, evaluation.trained, test, strength)
        replies = steering.judge_replies(said)
        return steering.steering_figures(replies), replies


METHODS.add(SteeringVectors())
