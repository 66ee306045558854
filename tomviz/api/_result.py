"""Any stored result, and how a value draws and saves itself."""

from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import typed
from tomviz.belief.switch.result import Switch
from tomviz.concepts.result import Concept
from tomviz.core.direction import Direction
from tomviz.data.files import existing_file, read_bytes
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.steering import SteeringSettings, labels_of, vectors_for
from tomviz.storage import write_atomically
from tomviz.store import archives, catalogue
from tomviz.store import result as stored
from tomviz.store.html import as_html
from tomviz.store.report import side_by_side
from tomviz.store.tables import result_csv

EXPORTS = {".html": as_html, ".csv": result_csv, ".zip": archives.export_result}


@typed
class Result:
    """From `open_result`, or from whatever computed it. Its tables are copies.

    `request` holds the settings that it was computed with, if it was stored with them.
    """

    def __init__(self, result: stored.Result) -> None:
        self._result = result
        self.id: str = result.id
        self.kind: str = result.kind
        self.command: str = result.manifest.command
        self.request: Mapping[str, Any] | None = result.request

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return drawn(self.summary(), *self.figures().values())

    def summary(self) -> str:
        """What `tomviz results ID` prints."""
        return "\n".join(self._result.report.summary()[1])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: own.copy() for name, own in self._result.report.tables.items()}

    @property
    def estimates(self) -> pd.DataFrame | None:
        """What it measured, with 95% intervals. Trained weights measure nothing."""
        return None if (own := self._result.report.estimates) is None else own.copy()

    def figures(self) -> dict[str, go.Figure]:
        """By caption."""
        return self._result.report.figures()

    def beside(self, *others: "Result") -> pd.DataFrame:
        """The estimates that it shares with other results of its kind."""
        return side_by_side([one._result for one in (self, *others)])

    def save(self, path: str | Path) -> None:
        """Its report as .html, its main table as .csv, or all of it as .zip."""
        save_as(path, self._result, EXPORTS)


def results() -> pd.DataFrame:
    """The id, kind, model and command of each that you have, or that ships with tomviz."""
    rows = [
        (one.id, one.kind, one.manifest.model and one.manifest.model.name, one.manifest.command)
        for one in catalogue.all_results()
    ]
    return pd.DataFrame(rows, columns=["id", "kind", "model", "command"])


@typed
def open_result(name: str | Path) -> Result:
    """By any unique part of its id, or by the path of an exported .zip, which is imported."""
    return Result(opened(stored.Result, name))


@typed
def open_direction(name: str | Path, dial: str | None = None) -> Direction:
    """What a concept, a switch or one of an agent's dials adds at strength 1.

    `name` is as for `open_result`, and a `dial` is one such as "intent:build-rapport".
    """
    match found := opened(stored.Result, name):
        case Agent():
            if (label := (dial or "").lower()) not in (dials := labels_of(found.manifest.scenario)):
                raise TomvizError(f"Name one of the agent's dials: {', '.join(dials)}.")
            return vectors_for(SteeringSettings.of(label), found)
        case Concept() | Switch():
            if dial is not None:
                raise TomvizError(f"{found.id} has one direction, and no dials.")
            return found.direction
    raise TomvizError(f"{found.id} has no direction. Name a concept, a switch or an agent.")


def opened(kind: type[catalogue.Kind], name: str | Path) -> catalogue.Kind:
    if not str(name).lower().endswith(".zip"):
        return catalogue.find(kind, name=str(name))
    result = archives.import_result(read_bytes(existing_file(name), archives.MAX_BYTES))
    if not isinstance(result, kind):
        raise TomvizError(f"{result.id} was imported, but it isn't a {kind.kind}.")
    return result


def save_as(path: str | Path, value: Any, exports: Mapping[str, Callable[[Any], bytes]]) -> None:
    if not (export := exports.get(Path(path).suffix.lower())):
        raise TomvizError(f"Give a path that ends in one of {', '.join(exports)}.")
    write_atomically(Path(path).expanduser().absolute(), export(value))


def drawn(words: str, *figures: go.Figure) -> str:
    charts = (own.to_html(full_html=False, include_plotlyjs="cdn") for own in figures)
    return "".join([*(f"<p>{escape(line)}</p>" for line in words.splitlines()), *charts])
