"""The one way to get a set of negotiations: by its name."""

from functools import lru_cache
from pathlib import Path

from tomviz.data.builtin_negotiations import read_builtin_negotiations
from tomviz.data.casino import read_casino
from tomviz.data.craigslist import read_craigslist
from tomviz.data.dialogues import Dialogue
from tomviz.data.downloads import DATASETS, intact_folder
from tomviz.data.negotiationtom import read_negotiationtom
from tomviz.errors import TomvizError

_READERS = {
    "casino": read_casino,
    "negotiationtom": read_negotiationtom,
    "craigslist": read_craigslist,
}

SOURCES = {"builtin": "Built-in negotiations"} | {name: DATASETS[name].title for name in _READERS}


def load_dialogues(source: str) -> tuple[Dialogue, ...]:
    """Every dialogue of one of `SOURCES`. Its files are read only once."""
    if source not in SOURCES:
        raise TomvizError(
            f"There are no negotiations called {source!r}. Choose from: {', '.join(SOURCES)}."
        )
    if source == "builtin":
        return read_builtin_negotiations()
    return _read(source, intact_folder(source))


@lru_cache(maxsize=len(_READERS))
def _read(source: str, folder: Path) -> tuple[Dialogue, ...]:
    return tuple(_READERS[source](folder))
