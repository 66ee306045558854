"""The commands that put a benchmark's questions, and score anyone's answers to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from tomviz.backends.protocol import ModelSpec
from tomviz.cli import options
from tomviz.cli.output import emit, loaded
from tomviz.data.answer_files import read_answers
from tomviz.data.downloads import MissingDatasetError
from tomviz.data.fantom import Context, is_sample, load_fantom
from tomviz.errors import TomvizError
from tomviz.evaluation.judging.proxy import EMBEDDER
from tomviz.evaluation.scoring import fantom
from tomviz.evaluation.scoring.exams import exam
from tomviz.evaluation.scoring.negotiation import score_negotiation
from tomviz.evaluation.scoring.sheet import Benchmark
from tomviz.reports.kinds.scores import of_sheet

Dataset = Annotated[Benchmark, Argument(case_sensitive=False)]
FullContext = Annotated[
    bool, Option("--full-context", help="FANToM's whole conversations, not their short parts.")
]


def questions(
    dataset: Dataset, full_context: FullContext = False, json: options.Json = False
) -> None:
    """List a benchmark's test questions, without their answers."""
    context = _context(dataset, full_context)
    if dataset is Benchmark.FANTOM:
        prompts = [fantom.prompt_for(question) for question in load_fantom(context)]
    else:
        prompts = [task.prompt for task in exam(dataset)]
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
    context = _context(dataset, full_context, accessible)
    if dataset is not Benchmark.FANTOM:
        with _using(file):
            sheet = score_negotiation(dataset, read_answers(file))
    else:
        asked = load_fantom(context)
        with _using(file):
            responses = fantom.counted(asked, read_answers(file), accessible)
        sets = [len({q.set for q in some}) for some in ((q for q, _ in responses), asked)]
        notes = (
            f"From {sets[0]} of the {sets[1]} sets {'in a sample ' * is_sample()}of FANToM.",
            fantom.STAND_IN,
        )
        sheet = replace(fantom.score_fantom(responses, _embed), notes=notes)
    emit(json, *of_sheet(sheet))


def _context(dataset: Benchmark, full: bool, accessible: bool = False) -> Context:
    if (full or accessible) and dataset is not Benchmark.FANTOM:
        raise TomvizError("Only fantom takes --full-context and --accessible.")
    return Context.FULL if full else Context.SHORT


def _embed(texts: Sequence[str]) -> np.ndarray:
    with loaded(ModelSpec()) as client:
        return client.embed(EMBEDDER, texts)


@contextmanager
def _using(file: Path) -> Iterator[None]:
    try:
        yield
    except MissingDatasetError:
        raise
    except TomvizError as error:
        raise TomvizError(f"Can't score {file}. {error}") from error
