"""Scoring a file of anyone's answers to a benchmark."""

from pathlib import Path

from tomviz.data.downloads import MissingDatasetError
from tomviz.errors import TomvizError
from tomviz.evaluation.answer_files import read_answers
from tomviz.evaluation.metrics import Scores
from tomviz.evaluation.task import TASKS, Benchmark, Embed, benchmarks
from tomviz.evaluation.tasks.fantom import Fantom
from tomviz.evaluation.tasks.fantom_sets import Context


def find_benchmark(name: str, full_context: bool = False, accessible: bool = False) -> Benchmark:
    if not isinstance(task := TASKS.find(name), Benchmark):
        raise TomvizError(f"{name} has no questions. Choose from {', '.join(benchmarks())}.")
    if isinstance(task, Fantom):
        return Fantom(Context.FULL if full_context else Context.SHORT, accessible)
    if full_context or accessible:
        raise TomvizError("Only fantom takes --full-context and --accessible.")
    return task


def score_file(benchmark: Benchmark, file: Path, embed: Embed) -> Scores:
    if isinstance(benchmark, Fantom):
        benchmark.prompts()  # a missing or damaged dataset is no fault of the file's
    try:
        return benchmark.score(read_answers(file), embed)
    except MissingDatasetError:
        raise
    except TomvizError as error:
        raise TomvizError(f"Can't score {file}. {error}") from error
