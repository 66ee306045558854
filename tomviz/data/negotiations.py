"""The one way to get a set of negotiations: by its name."""

from functools import lru_cache
from pathlib import Path

from tomviz.data.builtin_negotiations import read_builtin_negotiations
from tomviz.data.casino import read_casino
from tomviz.data.craigslist import read_craigslist
from tomviz.data.dialogues import Dialogue
from tomviz.data.downloads import DATASETS, MissingDatasetError, is_present
from tomviz.data.negotiationtom import read_negotiationtom
from tomviz.errors import TomvizError

_READERS = {
    "casino": read_casino,
    "negotiationtom": read_negotiationtom,
    "craigslist": read_craigslist,
}

SOURCES = {"builtin": "Built-in negotiations"} | {name: DATASETS[name].title for name in _READERS}


def load_dialogues(source: str) -> tuple[Dialogue, ...]:
    """Every dialogue of one of `SOURCES`. Its files are read again only when they change."""
    if source not in SOURCES:
        raise TomvizError(
            f"There are no negotiations called {source!r}. Choose from: {', '.join(SOURCES)}."
        )
    if source == "builtin":
        return read_builtin_negotiations()
    dataset = DATASETS[source]
    if not is_present(source):
        raise MissingDatasetError(f"{dataset.title} isn't downloaded. {_how_to_get(source)}")
    try:
        return _read(source, dataset.folder, tuple(p.stat().st_mtime_ns for p in dataset.paths))
    except OSError as error:
        raise TomvizError(
            f"Can't read {dataset.title} in {dataset.folder}: {error.strerror or error}."
        ) from error


@lru_cache(maxsize=len(_READERS))
def _read(source: str, folder: Path, _mtimes: tuple[int, ...]) -> tuple[Dialogue, ...]:
    # The readers trust the published layout, and a checksum finds all the damage that they'd miss.
    dataset = DATASETS[source]
    if not dataset.is_intact():
        raise MissingDatasetError(
            f"{dataset.title}'s copy in {folder} is damaged. {_how_to_get(source)}"
        )
    return tuple(_READERS[source](folder))


def _how_to_get(source: str) -> str:
    return f"Run `tomviz data {source}` or use the dashboard's download button."
