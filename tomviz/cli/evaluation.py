"""The commands that score a method, or anyone's answers, on held-out data."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.evaluation import run
from tomviz.evaluation.judge.verdicts import EMBEDDER
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.report import of_scores
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.scoring import find_benchmark, score_file
from tomviz.evaluation.task import TASKS, benchmarks
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.store.catalogue import all_results

_USUAL = "By default, probe on negotiations, dials for steering, and else direct."
_WITH_QUESTIONS = options.one_of(TASKS) | {"metavar": f"[{'|'.join(benchmarks())}]"}

Dataset = Annotated[str, Argument(**_WITH_QUESTIONS)]
FullContext = Annotated[
    bool, Option("--full-context", help="FANToM's whole conversations, not their short parts.")
]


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


def questions(
    dataset: Dataset, full_context: FullContext = False, json: options.Json = False
) -> None:
    """List a benchmark's test questions, without their answers."""
    prompts = find_benchmark(dataset, full_context).prompts()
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
    benchmark = find_benchmark(dataset, full_context, accessible)
    emit(json, *of_scores(score_file(benchmark, file, _embed)))


def _embed(texts: Sequence[str]) -> np.ndarray:
    with loaded(ModelSpec()) as client:
        return client.embed(EMBEDDER, texts)
