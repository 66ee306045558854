"""Held-out openings for the agent to answer, with and without steering."""

from tomviz.evaluation.task import TASKS, DialogueTask
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split


class Steering(DialogueTask):
    name, title, order = "steering", "Steering", 6
    default_method = "dials"

    def dialogues(self, split: Split, limit: int | None = None) -> list[Dialogue]:
        return corpus.campsite(split, limit=limit)


STEERING = TASKS.add(Steering())
