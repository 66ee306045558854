"""The command that scores a method on held-out data."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.data.downloads import MissingDatasetError
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation import run
from tomviz.evaluation.answer_files import read_answers
from tomviz.evaluation.judge.verdicts import EMBEDDER
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.report import of_scores
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.task import TASKS, Benchmark, benchmarks
from tomviz.evaluation.tasks.fantom import Fantom
from tomviz.evaluation.tasks.fantom_sets import Context
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.store.catalogue import all_results

_USUAL = "By default, probe on negotiations, dials for steering, and else direct."


def evaluate(
    task: Annotated[str, Argument(**options.one_of(TASKS))],
    method: Annotated[str | None, Option(**options.one_of(METHODS), help=_USUAL)] = None,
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
    needs_decoder = method is not None and METHODS[method].needs(TASKS[task]) is Decoder
    spec = agent_options.spec_for(
        model, dtype, all_results(), TASKS[task].scenario if needs_decoder else None
    )
    request = EvalRequest(
        task, spec, limit, method, by_layer, split, strength, steps, service_model, train_on_fantom
    )
    run.check_ready(request)
    loading = Worker(spec, ray=ray) if request.needs_worker else nullcontext()
    with loading as worker, showing_progress() as watch:
        result = run.evaluate(request, worker, watch)
    emit(json, *result.report.summary())


_WITH_QUESTIONS = options.one_of(TASKS) | {"metavar": f"[{'|'.join(benchmarks())}]"}
Dataset = Annotated[str, Argument(**_WITH_QUESTIONS)]
FullContext = Annotated[
    bool, Option("--full-context", help="FANToM's whole conversations, not their short parts.")
]


def questions(
    dataset: Dataset, full_context: FullContext = False, json: options.Json = False
) -> None:
    """List a benchmark's test questions, without their answers."""
    prompts = _benchmark(dataset, full_context).prompts()
    emit(json, prompts, (f"# {p.id}\n{p.context}\n\n{p.question}\n" for p in prompts))


def score(
    dataset: Dataset,
    file: Annotated[Path, Argument(help="Each `response`, with its `id` or `ground_truth`.")],
    full_context: FullContext = False,
    accessible: Annotated[
        bool, Option("--accessible", help="FANToM's control, in which nobody missed anything.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Score anyone's answers as the papers do. What can't be parsed counts as wrong."""
    benchmark = _benchmark(dataset, full_context, accessible)
    if isinstance(benchmark, Fantom):
        benchmark.prompts()  # a missing or damaged dataset is no fault of the file's
    try:
        scores = benchmark.score(read_answers(file), _embed)
    except MissingDatasetError:
        raise
    except TomvizError as error:
        raise TomvizError(f"Can't score {file}. {error}") from error
    emit(json, *of_scores(scores))


def _benchmark(name: str, full: bool, accessible: bool = False) -> Benchmark:
    if not isinstance(task := TASKS[name], Benchmark):
        raise TomvizError(f"{name} has no questions. Choose from {', '.join(benchmarks())}.")
    if isinstance(task, Fantom):
        return Fantom(Context.FULL if full else Context.SHORT, accessible)
    if full or accessible:
        raise TomvizError("Only fantom takes --full-context and --accessible.")
    return task


def _embed(texts: Sequence[str]) -> np.ndarray:
    with loaded(ModelSpec()) as client:
        return client.embed(EMBEDDER, texts)
