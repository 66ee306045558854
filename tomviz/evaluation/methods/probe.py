"""Linear probes on the model's activations."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.core.probe import Probe
from tomviz.data.dialogues import Dialogue
from tomviz.data.fantom import LISTS, Kind, Question, turns_in
from tomviz.evaluation.method import METHODS, Answerer, Evaluation, Scored
from tomviz.evaluation.methods import common
from tomviz.evaluation.methods.prompting import asked_outright
from tomviz.evaluation.task import Benchmark, ReadingTask, Response, Task
from tomviz.evaluation.tasks.craigslist import CRAIGSLIST
from tomviz.evaluation.tasks.fantom import FANTOM, FantomCase, prompt_for
from tomviz.probes.reading import read_states


class Probing(common.TailoredMethod):
    name, title, order = "probe", "Our probes", 1
    learns = True

    def needs(self, task: Task) -> type[Probes | PriceProbes] | None:
        if isinstance(task, ReadingTask):
            return PriceProbes if task is CRAIGSLIST else Probes
        return None

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            return _on_fantom(evaluation)
        read = partial(read_states, evaluation.run.client, evaluation.trained)
        return common.from_readings(read, common.MORE_DATA)

    def scorecard(
        self, task: ReadingTask, evaluation: Evaluation, test: Sequence[Dialogue]
    ) -> Scored:
        from tomviz.evaluation.scorecards.probing import score_probes

        return score_probes(evaluation.run, evaluation.trained, task, test)


def _on_fantom(evaluation: Evaluation) -> Answerer:
    """The paper's kind of probe, on the activation with which the model is about to answer."""
    run, layer = evaluation.run, common.middle_layer(evaluation)

    def features(case: FantomCase) -> np.ndarray:
        key = ("features", run.folder.name, case.checksum)
        if (saved := run.job.saved(key)) is None:
            chats = (asked_outright(prompt_for(question)) for question in _probed(case))
            run.job.save(key, saved := {"rows": run.client.peek(chats, layer)})
        return saved["rows"]

    train, rows = common.fantom_for_training(evaluation), []
    run.meter.expect(len(train))
    for case in train:
        rows.append(features(case))
        run.meter.advance("Reading the training conversations", 1)
    labels = [question.right[0] for case in train for question in _probed(case)]
    fitted = Probe.fit(np.vstack(rows), labels, "logistic")

    def respond(case: FantomCase) -> list[Response]:
        said = dict(zip(_probed(case), map(str, fitted.predict(features(case))), strict=True))
        return [Response(said.get(q) or _listed(q, said)) for q in case.questions]

    note = (
        f"It trained on {len(train)} of FANToM's other conversations. It writes no free answers, "
        "and its lists are made of its own yes-or-no answers."
    )
    return Answerer(respond, [note])


def _probed(case: FantomCase) -> list[Question]:
    return [q for q in case.questions if q.kind in (Kind.CHOICE, *LISTS.values())]


def _listed(question: Question, said: dict[Question, str]) -> str:
    wanted = (question.set, LISTS.get(question.kind), "yes")
    knowing = [q for q, answer in said.items() if (q.set, q.kind, answer) == wanted]
    names = dict.fromkeys(name for name, _ in turns_in(question.context))
    return ", ".join(name for name in names if any(q.asks_about(name) for q in knowing))


METHODS.add(Probing())
