"""The command that scores a method on held-out data."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated

from typer import Option

from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, Method
from tomviz.artifacts.kinds.scorecard import Scorecard, Task
from tomviz.artifacts.lookup import find_trained
from tomviz.backends import openai
from tomviz.backends.protocol import Dtype
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.data.dialogues import Split
from tomviz.errors import TomvizError
from tomviz.evaluation.consistency.cases import tested
from tomviz.evaluation.consistency.request import TASKS, AnswerRequest
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.reports.kinds import summarise
from tomviz.runtime.supervisor import Worker


def evaluate(
    task: Task,
    method: Annotated[
        Method | None,
        Option(help="By default, dials for steering, direct for fantom, and else probe."),
    ] = None,
    model: options.PartModel = None,
    limit: Annotated[int | None, Option(min=1, help="Test on only N conversations.")] = None,
    service_model: Annotated[
        str | None, Option(help="Prompt this model of an OpenAI-compatible service.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, max=10**6, help="Of fine-tuning.")] = None,
    train_on_fantom: Annotated[
        bool, Option("--train-on-fantom", help="Its authors ask for evaluation use only.")
    ] = False,
    by_layer: Annotated[
        bool, Option("--by-layer", help="On negotiationtom, score each layer and the controls.")
    ] = False,
    split: Annotated[Split, Option(help="Choose a strength on valid.")] = Split.TEST,
    strength: Annotated[float | None, Option(help="For steering. By default, Chat's.")] = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Score a method on held-out conversations, beside its controls. It resumes if stopped."""
    is_latent = method is Method.LATENTQA and task is not Task.FANTOM
    results = all_artifacts()[0]
    spec = options.spec_for(model, dtype, results, is_latent)
    if by_layer and task is Task.FANTOM:
        raise TomvizError("fantom isn't scored by layer.")
    result: BenchmarkRun | Scorecard
    if task in TASKS and not by_layer:
        if strength is not None or split is not Split.TEST:
            raise TomvizError(f"{task} is answered on its test split, and has no strength.")
        method = method or (Method.DIRECT if task is Task.FANTOM else Method.PROBE)
        asked = AnswerRequest(task, method, spec, limit, steps, service_model, train_on_fantom)
        result = _answer(asked, results, ray)
    elif steps or service_model or train_on_fantom:
        raise TomvizError("This scores a part that is already trained, on a local model.")
    else:
        result = _score(EvalRequest(task, spec, limit, split, strength, method), results, ray)
    emit(json, *summarise(result))


def _score(request: EvalRequest, results: Sequence[object], ray: str | None) -> Scorecard:
    # Imported here because scikit-learn would slow every other command's start.
    from tomviz.evaluation.negotiation.run import evaluate

    request.dialogues()
    find_trained(request.part, request.model.name, results)
    with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
        return evaluate(request, worker, watch)


def _answer(request: AnswerRequest, results: Sequence[object], ray: str | None) -> BenchmarkRun:
    from tomviz.evaluation.consistency.run import attempt

    # Refuse a missing dataset, part or service before any model loads.
    tested(request.task)
    if request.part:
        find_trained(request.part, request.model.name, results)
    if request.service_model:
        openai.address()
    loading = Worker(request.model, ray=ray) if request.needs_worker else nullcontext()
    with loading as worker, showing_progress() as watch:
        return attempt(request, worker, watch)
