"""What a model takes each person in a passage to believe."""

from pathlib import Path

import pandas as pd

from tomviz.api._arguments import typed
from tomviz.api._result import save_as
from tomviz.belief.lines.drawing import draw
from tomviz.belief.lines.result import Lines
from tomviz.core.svg import Drawing
from tomviz.errors import TomvizError
from tomviz.store.tables import as_csv


@typed
class Beliefs:
    """From `Model.beliefs`, with the `people`, `thing` and `places` that were given or proposed."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self.sentences: tuple[str, ...] = lines.passage.sentences
        self.people: tuple[str, ...] = lines.topic.people
        self.thing: str = lines.topic.thing
        self.places: tuple[str, ...] = lines.topic.places

    def __repr__(self) -> str:
        return "\n".join(self._lines.summary())

    def _repr_svg_(self) -> str:
        return self.figure()._repr_svg_()

    @property
    def table(self) -> pd.DataFrame:
        """Each `place`'s `chance` after each `sentence`, in truth and in each `person`'s belief."""
        return self._lines.table

    def figure(self, *beside: "Beliefs") -> Drawing:
        """As SVG, beside other models' lines. A notebook shows it, and `file()` is its bytes."""
        own, others = self._lines, [one._lines for one in beside]
        if any((one.passage, one.topic) != (own.passage, own.topic) for one in others):
            raise TomvizError("Give each model the same passage, people, thing and places.")
        return draw(own, *others)

    def save(self, path: str | Path, *beside: "Beliefs") -> None:
        """Its figure as .svg, or its table as .csv."""
        exports = {
            ".svg": lambda own: own.figure(*beside).file(),
            ".csv": lambda own: as_csv(own.table),
        }
        save_as(path, self, exports)
