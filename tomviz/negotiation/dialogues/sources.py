"""The one way to get a set of negotiations: by its name."""

from functools import lru_cache
from pathlib import Path

from tomviz.data.downloads import DATASETS, intact_folder
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.builtin import examples_of, read_builtin_negotiations
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.dialogues.published import read_casino, read_craigslist, read_negotiationtom
from tomviz.negotiation.scenarios.scenario import SCENARIOS

_PARSERS = {
    "casino": read_casino,
    "negotiationtom": read_negotiationtom,
    "craigslist": read_craigslist,
}


def sources() -> dict[str, str]:
    """The title of each set, by its name. A scenario's examples are a set under its name."""
    return {
        "builtin": "Built-in (model-written)",
        **{name: DATASETS[name].title for name in _PARSERS},
        **{
            name: f"{name.capitalize()} examples" for name, own in SCENARIOS.items() if own.examples
        },
    }


def load_dialogues(source: str) -> tuple[Dialogue, ...]:
    """Every dialogue of one of the `sources`. A dataset's files are read only once."""
    if source not in sources():
        raise TomvizError(
            f"There are no negotiations called {source!r}. Choose from: {', '.join(sources())}."
        )
    if source in _PARSERS:
        return _read(source, intact_folder(source))
    return read_builtin_negotiations() if source == "builtin" else examples_of(SCENARIOS[source])


@lru_cache(maxsize=len(_PARSERS))
def _read(source: str, folder: Path) -> tuple[Dialogue, ...]:
    return tuple(_PARSERS[source](folder))
