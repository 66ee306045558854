"""Results, kept in memory for every session. A finished bundle never changes."""

from functools import lru_cache
from pathlib import Path

from tomviz.errors import TomvizError
from tomviz.evaluation import tables
from tomviz.evaluation.headline import headline
from tomviz.results import catalogue
from tomviz.results.accuracy import Accuracy
from tomviz.results.study import ProjectionKind, Study


def studies() -> list[Study]:
    return [result for result in _results()[0] if isinstance(result, Study)]


def accuracies() -> list[Accuracy]:
    return [result for result in _results()[0] if isinstance(result, Accuracy)]


def problems() -> list[TomvizError]:
    return _results()[1]


@lru_cache(maxsize=64)
def opening_story(study: Study) -> str:
    """A typical story among those that flip at the headline's setting."""
    kind = ProjectionKind.ANCHORED
    head = headline(study, kind)
    return tables.typical_flip(tables.cell_stories(study, kind, head.layer, head.alpha))


def _results() -> tuple[list[catalogue.Result], list[TomvizError]]:
    return catalogue.all_results(_load)


@lru_cache(maxsize=64)
def _load(folder: Path) -> catalogue.Result:
    return catalogue.load_result(folder)
