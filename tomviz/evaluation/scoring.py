"""Scoring a file of anyone's answers to a benchmark: a JSON list, JSON Lines or a table."""

from collections.abc import Collection
from pathlib import Path

from tomviz.data.downloads import MissingDatasetError
from tomviz.data.files import read_text
from tomviz.data.records import fields_of, records_in
from tomviz.data.tables import in_row, tidy
from tomviz.errors import TomvizError
from tomviz.evaluation.metrics import Scores
from tomviz.evaluation.task import TASKS, Answer, Benchmark, Embed, benchmarks
from tomviz.evaluation.tasks.fantom import Fantom
from tomviz.evaluation.tasks.fantom_sets import Context

MAX_BYTES = 100_000_000
MAX_RESPONSE_CHARACTERS = 20_000
_FIELDS = ("id", "response", "groundtruth")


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


def read_answers(path: Path) -> list[Answer]:
    records = records_in(read_text(path, MAX_BYTES), _is_header)
    if records is None:
        raise TomvizError(
            "It neither starts with JSON's [ or {, nor has a header with a `response` column "
            "beside `id` or `ground_truth`."
        )
    answers = []
    for row, record in records:
        with in_row(row):
            answers.append(_answer(row, record))
    if not answers:
        raise TomvizError("It holds no answers.")
    return answers


def _is_header(names: Collection[str]) -> bool:
    return "response" in names and ("id" in names or "groundtruth" in names)


def _answer(row: int, record: object) -> Answer:
    fields = fields_of(record)
    if "response" not in fields:
        raise TomvizError("it has no `response`.")
    name, response, truth = (_text(fields.get(field)) for field in _FIELDS)
    if not (name or truth):
        raise TomvizError("it needs the question's `id`, or a `ground_truth`.")
    return Answer(row, name.lower(), response, truth)


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        raise TomvizError("`id`, `response` and `ground_truth` must each be one piece of text.")
    if len(text := "" if value is None else str(value)) > MAX_RESPONSE_CHARACTERS:
        raise TomvizError(f"a field is over the limit of {MAX_RESPONSE_CHARACTERS:,} characters.")
    return tidy(text)
