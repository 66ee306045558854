"""The commands that put a benchmark's questions, and score anyone's answers to them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from tomviz.backends.protocol import ModelSpec
from tomviz.cli import options
from tomviz.cli.output import emit, loaded
from tomviz.data.answer_files import read_answers
from tomviz.data.downloads import MissingDatasetError
from tomviz.data.fantom import Context
from tomviz.errors import TomvizError
from tomviz.evaluation.judging.proxy import EMBEDDER
from tomviz.evaluation.task import TASKS, Benchmark, benchmarks
from tomviz.evaluation.tasks.fantom import Fantom
from tomviz.reports.kinds.scores import of_scores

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
