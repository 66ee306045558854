"""LatentQA: a decoder answers from the model's activations, and never sees the words."""

from collections.abc import Sequence

from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.data.dialogues import Dialogue
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Scored
from tomviz.evaluation.methods import common, finetune
from tomviz.evaluation.scorecards.findings import on_budget
from tomviz.evaluation.task import Benchmark, Task
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.evaluation.tasks.forms import FormTask
from tomviz.latentqa.asking import answering


class LatentQA(common.TailoredMethod):
    name, title, order = "latentqa", "LatentQA", 2
    learns, options = True, ("steps",)

    def needs(self, task: Task) -> type[Decoder] | None:
        return Decoder if isinstance(task, FormTask) else None

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            return finetune.on_fantom(evaluation, common.middle_layer(evaluation))
        answer = answering(evaluation.run.client, evaluation.trained)
        manifest = evaluation.trained.manifest
        return finetune.on_rounds(answer, manifest.layer, common.MORE_DATA, on_budget(manifest))

    def scorecard(self, task: FormTask, evaluation: Evaluation, test: Sequence[Dialogue]) -> Scored:
        from tomviz.evaluation.scorecards.decoding import score_decoder

        return score_decoder(evaluation.run, evaluation.trained, task, test)


METHODS.add(LatentQA())
