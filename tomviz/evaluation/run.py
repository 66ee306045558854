"""Putting any method through any task, as one resumable job."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from safetensors.numpy import load_file

from tomviz.core.model import ModelInfo
from tomviz.engine import service
from tomviz.engine.run import running
from tomviz.engine.supervisor import Worker
from tomviz.evaluation import marks
from tomviz.evaluation.judge.verdicts import EMBEDDER
from tomviz.evaluation.marks import without_quotes
from tomviz.evaluation.method import METHODS, Evaluation
from tomviz.evaluation.metrics import MAIN, Scores
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.result import (
    BenchmarkRun,
    BenchmarkRunManifest,
    Scorecard,
    ScorecardManifest,
)
from tomviz.evaluation.task import Benchmark, Case, checksum, conversations_in
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.parts.result import TrainedPart, find_trained
from tomviz.store.catalogue import all_results, ranked
from tomviz.store.files import MANIFEST, amend_manifest, halved
from tomviz.store.progress import Watch

_FEW = 10

Scored = BenchmarkRun | Scorecard


def check_ready(request: EvalRequest) -> None:
    """Refuse a missing dataset, trained part or service, before any model loads."""
    request.cases()
    if request.needs:
        _trained(request, request.model.name)
    if request.service_model:
        service.address()


def evaluate(request: EvalRequest, worker: Worker | None, watch: Watch | None = None) -> Scored:
    """Run the job, resume it, or return its result. `worker` is there if the request needs one."""
    cases, baseline = request.cases(), _baseline(request, worker, watch)
    with running(request, worker, watch) as run:
        trained = None
        if request.needs:
            trained = _trained(request, run.model)
            dialogues = (case.dialogue for case in cases if case.dialogue)
            corpus.refuse_overlap(trained.manifest.trained_on, dialogues)
        evaluation = Evaluation(request, run, trained)
        kind: type[Scored] = Scorecard
        compute = partial(_score, evaluation, cases)
        if task := request.benchmark:
            kind, compute = BenchmarkRun, partial(_answer, task, evaluation, cases, baseline)
        folder = _folder(kind, evaluation, cases)
        is_stored, result = (folder / MANIFEST).exists(), run.produce(kind, folder, compute)
        if request.service_model and is_stored and _has_blanks(result):
            compute()
            amend_manifest(folder, request=run.job.request)
            return kind.load(folder)
        return result


def _trained(request: EvalRequest, model: str | ModelInfo) -> TrainedPart:
    assert request.needs
    return find_trained(request.needs, model, all_results(), None, request.the_task.scenario)


def _folder(kind: type[Scored], evaluation: Evaluation, cases: Sequence[Case]) -> Path:
    request = evaluation.request
    task, method = request.the_task, request.the_method
    return kind.folder_for(
        f"{task.name} {method.name}",
        evaluation.run.model if request.is_local else None,
        (task.name, task.version, request.split, request.limit, checksum(cases)),
        (method.name, method.version, request.steps, request.the_strength),
        evaluation.trained and evaluation.trained.id,
        request.service_model and (service.address(), request.service_model),
    )


def _score(evaluation: Evaluation, cases: Sequence[Case]) -> None:
    request, run, task = evaluation.request, evaluation.run, evaluation.request.the_task
    about = (task.name, evaluation.trained.id, request.split, len(cases), checksum(cases))
    manifest = ScorecardManifest(run.model, *about, request.command, request.the_strength)
    test = [case.dialogue for case in cases if case.dialogue]
    Scorecard(run.folder, manifest, *request.the_method.scorecard(task, evaluation, test)).save()


def _answer(
    task: Benchmark, evaluation: Evaluation, cases: Sequence[Case], baseline: BenchmarkRun | None
) -> None:
    request, run, method = evaluation.request, evaluation.run, evaluation.request.the_method
    answerer = method.answerer(task, evaluation)

    def respond(case: Case) -> pd.DataFrame:
        responses = answerer.respond(case)
        return marks.stored(task, case, responses, lambda t: run.client.embed(EMBEDDER, t))

    def kept(case: Case) -> pd.DataFrame:
        if request.service_model:  # its client keeps the replies, and only the usable ones
            return respond(case)
        return run.piece(case.checksum, partial(respond, case))

    stage = f"Answering {task.name} by {method.name}"
    tables = evaluation.each(stage, kept, cases, size=lambda case: len(case.prompts))
    responses = pd.concat(tables, ignore_index=True)
    items = marks.marked(task, cases, responses)
    few = f"With fewer than {_FEW} conversations, its intervals are too narrow."
    manifest = BenchmarkRunManifest(
        task.name,
        method.name,
        run.model if request.is_local else None,
        request.service_model,
        evaluation.trained and evaluation.trained.id,
        request.limit,
        conversations_in(cases),
        conversations_in(task.cases()),
        checksum(cases),
        request.command,
        dict(Scores.of(items[MAIN]).unparsed) if MAIN in items else {},
        (*[few] * (conversations_in(cases) < _FEW), *task.notes(), *answerer.notes),
    )
    plain = marks.marked(task, cases, baseline.responses) if baseline else None
    arrays = {"lora": halved(load_file(answerer.lora))} if answerer.lora else {}
    figures = marks.figures_of(task, items, plain)
    BenchmarkRun(run.folder, manifest, responses, figures).save(**arrays)


def _has_blanks(result: Scored) -> bool:
    """A service's blank answer stands for a refusal or a failed request, so it is asked again."""
    blank = without_quotes("", "")
    return isinstance(result, BenchmarkRun) and blank in set(result.responses["answer"])


def _baseline(
    request: EvalRequest, worker: Worker | None, watch: Watch | None
) -> BenchmarkRun | None:
    """A benchmark run is set against the words alone, on the same items, if they can answer."""
    task, words = request.benchmark, METHODS[marks.BASELINE]
    if not task or request.the_method is words or not words.answers(task):
        return None
    wanted = (words.name, checksum(task.cases()))
    if found := ranked(
        BenchmarkRun, where=lambda r: (r.manifest.method, r.manifest.checksum) == wanted
    ):
        return found[0]
    made = evaluate(EvalRequest(task.name, request.model, method=words.name), worker, watch)
    assert isinstance(made, BenchmarkRun)
    return made
