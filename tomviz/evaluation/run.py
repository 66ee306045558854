"""Putting any method through any task, as one resumable job."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
from safetensors.numpy import load_file

from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.files import MANIFEST, halved
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, BenchmarkRunManifest
from tomviz.artifacts.kinds.scorecard import Scorecard, ScorecardManifest
from tomviz.artifacts.lookup import TrainedArtifact, find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Watch
from tomviz.backends import openai
from tomviz.data import corpus
from tomviz.evaluation import marking
from tomviz.evaluation.items import MAIN, Scores
from tomviz.evaluation.judging.proxy import EMBEDDER
from tomviz.evaluation.method import METHODS, Answerer, Evaluation
from tomviz.evaluation.quoting import without_quotes
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.task import Benchmark, Case, checksum, conversations_in
from tomviz.runtime.jobs import running
from tomviz.runtime.supervisor import Worker

_FEW = 10
_FORMAT_1_TASKS = ("casino", "craigslist", "negotiationtom", "fantom", "hints", "steering")
_FORMAT_1_METHODS = ("probe", "latentqa", "finetune", "direct", "cot", "words", "majority", "dials")


def check_ready(request: EvalRequest) -> None:
    """Refuse a missing dataset, trained artifact or service, before any model loads."""
    request.cases()
    if request.needs:
        _trained(request, request.model.name)
    if request.service_model:
        openai.address()


def evaluate(
    request: EvalRequest, worker: Worker | None, watch: Watch | None = None
) -> BenchmarkRun | Scorecard:
    """Run the job, resume it, or return its result. `worker` is there if the request needs one."""
    cases, baseline = request.cases(), _baseline(request, worker, watch)
    with running(request, worker, watch) as run:
        trained = None
        if request.needs:
            trained = _trained(request, run.model)
            dialogues = (case.dialogue for case in cases if case.dialogue)
            corpus.refuse_overlap(trained.manifest.trained_on, dialogues)
        evaluation = Evaluation(request, run, trained)
        if request.benchmark:
            return _benchmark_run(request.benchmark, evaluation, cases, baseline)
        return _scorecard(evaluation, cases)


def _trained(request: EvalRequest, model: str | ModelInfo) -> TrainedArtifact:
    assert request.needs
    return find_trained(request.needs, model, all_artifacts()[0], None, request.the_task.scenario)


def _scorecard(evaluation: Evaluation, cases: Sequence[Case]) -> Scorecard:
    request, run, task = evaluation.request, evaluation.run, evaluation.request.the_task
    settings = (evaluation.trained.id, request.split, len(cases), checksum(cases))
    strength, test = request.the_strength, [case.dialogue for case in cases if case.dialogue]
    folder = Scorecard.folder_for(task.name, run.model, settings, strength, *_versions(request))

    def compute() -> None:
        manifest = ScorecardManifest(run.model, task.name, *settings, request.command, strength)
        Scorecard(folder, manifest, *request.the_method.scorecard(task, evaluation, test)).save()

    return run.produce(Scorecard, folder, compute)


def _benchmark_run(
    task: Benchmark, evaluation: Evaluation, cases: Sequence[Case], baseline: BenchmarkRun | None
) -> BenchmarkRun:
    request, run, method = evaluation.request, evaluation.run, evaluation.request.the_method
    model = run.model if request.is_local else None
    trained = evaluation.trained and evaluation.trained.id
    remote = (openai.address(), request.service_model) if request.service_model else None
    settings = (trained, request.limit, request.steps, remote, checksum(cases))
    label = f"{task.name} {method.name}"
    folder = BenchmarkRun.folder_for(label, model, settings, *_versions(request))

    def compute() -> None:
        answerer = method.answerer(task, evaluation)
        responses = _responses(task, answerer, cases, evaluation)
        items = marking.marked(task, cases, responses)
        few = f"With fewer than {_FEW} conversations, its intervals are too narrow."
        manifest = BenchmarkRunManifest(
            task.name,
            method.name,
            model,
            request.service_model,
            trained,
            request.limit,
            conversations_in(cases),
            conversations_in(task.cases()),
            checksum(cases),
            request.command,
            dict(Scores.of(items[MAIN]).unparsed) if MAIN in items else {},
            (*[few] * (conversations_in(cases) < _FEW), *task.notes(), *answerer.notes),
        )
        plain = marking.marked(task, cases, baseline.responses) if baseline else None
        kept = {"lora": halved(load_file(answerer.lora))} if answerer.lora else {}
        figures = marking.figures_of(task, items, plain)
        BenchmarkRun(folder, manifest, responses, figures).save(**kept)

    is_stored, result = (folder / MANIFEST).exists(), run.produce(BenchmarkRun, folder, compute)
    if remote and is_stored and _has_blanks(result):
        compute()
        return BenchmarkRun.load(folder)
    return result


def _has_blanks(result: BenchmarkRun) -> bool:
    """A service's blank answer stands for a refusal or a failed request, so it is asked again."""
    return without_quotes("", "") in set(result.responses["answer"])


def _responses(
    task: Benchmark, answerer: Answerer, cases: Sequence[Case], evaluation: Evaluation
) -> pd.DataFrame:
    request, run = evaluation.request, evaluation.run

    def respond(case: Case) -> pd.DataFrame:
        responses = answerer.respond(case)
        return marking.stored(task, case, responses, lambda t: run.client.embed(EMBEDDER, t))

    def kept(case: Case) -> pd.DataFrame:
        if request.service_model:  # its client keeps the replies, and only the usable ones
            return respond(case)
        return run.piece(case.checksum, partial(respond, case))

    meter, tables = Meter(run.report), []
    meter.expect(sum(len(case.prompts) for case in cases))
    answered = run.client.map(kept, cases) if run.worker else map(kept, cases)
    for case, table in zip(cases, answered, strict=True):
        tables.append(table)
        meter.advance(f"Answering {task.name} by {request.the_method.name}", len(case.prompts))
    return pd.concat(tables, ignore_index=True)


def _baseline(
    request: EvalRequest, worker: Worker | None, watch: Watch | None
) -> BenchmarkRun | None:
    """A benchmark run is set against the words alone, on the same items, if they can answer."""
    task, words = request.benchmark, METHODS[marking.BASELINE]
    if not task or request.the_method is words or not words.answers(task):
        return None
    wanted = (words.name, checksum(task.cases()))
    for found in (result for result in all_artifacts()[0] if isinstance(result, BenchmarkRun)):
        if (found.manifest.method, found.manifest.checksum) == wanted:
            return found
    made = evaluate(EvalRequest(task.name, request.model, method=words.name), worker, watch)
    assert isinstance(made, BenchmarkRun)
    return made


def _versions(request: EvalRequest) -> list[object]:
    """An id's inputs for the task and the method. Format 1 left out those that it had."""
    pairs = ((request.the_task, _FORMAT_1_TASKS), (request.the_method, _FORMAT_1_METHODS))
    return [
        (one.name, one.version) for one, had in pairs if one.name not in had or one.version != 1
    ]
