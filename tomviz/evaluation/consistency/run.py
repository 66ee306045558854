"""Putting any method through a benchmark, as one resumable job."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from tomviz.artifacts import files
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.benchmark_run import (
    BenchmarkRun,
    BenchmarkRunManifest,
    Method,
)
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.backends import openai
from tomviz.data import corpus
from tomviz.data.fantom import is_sample
from tomviz.errors import TomvizError
from tomviz.evaluation.consistency.cases import Case, checksum, conversations_in, tested
from tomviz.evaluation.consistency.figures import figures_of
from tomviz.evaluation.consistency.marking import MAIN, marked, stored
from tomviz.evaluation.consistency.methods import fantom_rules, fantom_trained, negotiationtom
from tomviz.evaluation.consistency.methods.interface import Bench, Candidate
from tomviz.evaluation.consistency.methods.prompting import prompted
from tomviz.evaluation.consistency.request import AnswerRequest
from tomviz.evaluation.judging.proxy import EMBEDDER
from tomviz.evaluation.scoring.fantom import STAND_IN
from tomviz.runtime.client import Client
from tomviz.runtime.jobs import running
from tomviz.runtime.supervisor import Worker

_FEW = 10
_PROMPTED = {Method.DIRECT: prompted, Method.COT: prompted}
_METHODS: dict[Task, dict[Method, Callable[[Bench], Candidate]]] = {
    Task.NEGOTIATIONTOM: {
        Method.PROBE: negotiationtom.probe,
        Method.LATENTQA: negotiationtom.latentqa,
        Method.FINETUNE: negotiationtom.finetune,
        Method.WORDS: negotiationtom.baseline,
        Method.MAJORITY: negotiationtom.baseline,
        **_PROMPTED,
    },
    Task.FANTOM: {
        Method.PROBE: fantom_trained.probe,
        Method.LATENTQA: fantom_trained.decoder,
        Method.FINETUNE: fantom_trained.decoder,
        Method.WORDS: fantom_rules.baseline,
        Method.MAJORITY: fantom_rules.baseline,
        **_PROMPTED,
    },
}


def attempt(
    request: AnswerRequest, worker: Worker | None, watch: Watch | None = None
) -> BenchmarkRun:
    """Run the job, resume it, or return its result. `worker` is there if the request needs one."""
    cases = tested(request.task, request.limit)
    if not cases:
        raise TomvizError("FANToM's sample has no conversation in the test split.")
    baseline = None if request.method is Method.WORDS else _baseline(request, worker, watch)
    with running(request, worker, watch) as run:
        report = run.report
        ready = worker.wait(lambda loading: report(Progress(loading.message))) if worker else None
        model = ready.model if ready and request.is_local else None
        part = (
            find_trained(request.part, model, all_artifacts()[0])
            if request.part and model
            else None
        )
        if part:
            corpus.refuse_overlap(
                part.manifest.trained_on, (c.dialogue for c in cases if c.dialogue)
            )
        part_id = part.id if part else None
        remote = (openai.address(), request.service_model) if request.service_model else None
        settings = (part_id, request.limit, request.steps, remote, checksum(cases))
        folder = BenchmarkRun.folder_for(f"{request.task} {request.method}", model, settings)
        if not (folder / files.MANIFEST).exists():
            client = Client.for_job(worker, request.job) if worker else None
            bench = Bench(request, request.job, folder.name, report, part, client, run)
            candidate = _METHODS[request.task][request.method](bench)
            responses = _responses(bench, candidate, cases)
            own = marked(cases, responses)
            manifest = BenchmarkRunManifest(
                request.task,
                request.method,
                model,
                request.service_model,
                part_id,
                request.limit,
                conversations_in(cases),
                conversations_in(tested(request.task)),
                checksum(cases),
                request.command,
                dict(own[MAIN].sheet.unparsed) if MAIN in own else {},
                (*_notes(request.task, cases), *candidate.notes),
            )
            figures = figures_of(own, marked(cases, baseline.responses) if baseline else None)
            BenchmarkRun(folder, manifest, responses, figures).save()
    return BenchmarkRun.load(folder)


def _baseline(request: AnswerRequest, worker: Worker | None, watch: Watch | None) -> BenchmarkRun:
    """Every score is set against the words alone, on the same items."""
    wanted = (Method.WORDS, checksum(tested(request.task)))
    for found in (result for result in all_artifacts()[0] if isinstance(result, BenchmarkRun)):
        if (found.manifest.method, found.manifest.checksum) == wanted:
            return found
    return attempt(AnswerRequest(request.task, Method.WORDS, request.model), worker, watch)


def _responses(bench: Bench, candidate: Candidate, cases: Sequence[Case]) -> pd.DataFrame:
    def respond(case: Case) -> pd.DataFrame:
        return stored(case, candidate.respond(case), lambda t: bench.client.embed(EMBEDDER, t))

    def kept(case: Case) -> pd.DataFrame:
        return bench.job.piece((bench.name, case.checksum), partial(respond, case))

    meter, tables = Meter(bench.report), []
    meter.expect(sum(len(case.prompts) for case in cases))
    answered = bench.loaded.map(kept, cases) if bench.loaded else map(kept, cases)
    for case, table in zip(cases, answered, strict=True):
        tables.append(table)
        meter.advance(
            f"Answering {bench.request.task} by {bench.request.method}", len(case.prompts)
        )
    return pd.concat(tables, ignore_index=True)


def _notes(task: Task, cases: Sequence[Case]) -> Iterator[str]:
    if conversations_in(cases) < _FEW:
        yield f"With fewer than {_FEW} conversations, its intervals are too narrow."
    if task is Task.FANTOM:
        if is_sample():
            yield "From a sample of FANToM, not the whole of it."
        yield "Its test split keeps conversations whole, and the paper's didn't."
        yield STAND_IN
