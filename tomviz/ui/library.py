"""Results, kept in memory for every session. A finished bundle never changes."""

from functools import lru_cache
from pathlib import Path

from tomviz.errors import TomvizError
from tomviz.results import catalogue
from tomviz.results.accuracy import Accuracy
from tomviz.results.study import Study


def studies() -> list[Study]:
    return [result for result in _results()[0] if isinstance(result, Study)]


def accuracies() -> list[Accuracy]:
    return [result for result in _results()[0] if isinstance(result, Accuracy)]


def problems() -> list[TomvizError]:
    return _results()[1]


def _results() -> tuple[list[catalogue.Result], list[TomvizError]]:
    return catalogue.all_results(_load)


@lru_cache(maxsize=64)
def _load(folder: Path) -> catalogue.Result:
    return catalogue.load_result(folder)
