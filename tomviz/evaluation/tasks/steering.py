"""Held-out openings for the agent to answer, with and without steering."""

from tomviz.data import corpus
from tomviz.data.dialogues import Dialogue, Split
from tomviz.evaluation.task import TASKS, DialogueTask


class Steering(DialogueTask):
    name, title, order = "steering", "Steering", 6
    default_method = "dials"

    def dialogues(self, split: Split, limit: int | None = None) -> list[Dialogue]:
        return corpus.campsite(split, limit=limit)


STEERING = TASKS.add(Steering())
