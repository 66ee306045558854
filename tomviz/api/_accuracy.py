"""A model's unedited answers, item by item."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.api._notebook import drawn
from tomviz.artifacts.kinds import accuracy as stored
from tomviz.charts.accuracy import accuracy_bars
from tomviz.perspective.analysis import accuracy


class Accuracy:
    """From `Model.accuracy`. Groups are by "condition", or by any of your file's own columns."""

    def __init__(self, result: stored.Accuracy) -> None:
        self._result = result
        self.id: str = result.id

    def __repr__(self) -> str:
        return "\n".join(accuracy.lines(self._result))

    def _repr_html_(self) -> str:
        return drawn(self._result.manifest.command, self.figure())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each item: whether it is `right`, its `log_odds`, and your own columns."""
        return self._result.items.copy()

    def by(self, *columns: str) -> pd.DataFrame:
        """How often each version is right in each group, with 95% intervals."""
        return accuracy.rates(self._result, columns)

    def compare(self, other: "Accuracy", *columns: str) -> pd.DataFrame:
        """The other's paired lead in each group, on the items that both have."""
        return accuracy.leads(self._result, other._result, columns)

    def figure(self, *columns: str) -> go.Figure:
        """Each group's accuracy, beside what guessing gets."""
        return accuracy_bars(self.by(*columns))
