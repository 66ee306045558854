"""A model's unedited answers, item by item."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import typed
from tomviz.api._result import Result
from tomviz.belief.accuracy import report
from tomviz.belief.accuracy import result as stored
from tomviz.belief.accuracy.report import accuracy_bars


@typed
class Accuracy(Result):
    """From `Model.accuracy`. Groups are by "condition", or by any of your file's own columns."""

    _result: stored.Accuracy

    @property
    def table(self) -> pd.DataFrame:
        """A row for each item: whether it is `right`, its `log_odds`, and your own columns."""
        return self._result.items.copy()

    def by(self, *columns: str) -> pd.DataFrame:
        """How often each version is right in each group, with 95% intervals."""
        return report.rates(self._result, columns)

    def compare(self, other: "Accuracy", *columns: str) -> pd.DataFrame:
        """The other's paired lead in each group, on the items that both have."""
        return report.leads(self._result, other._result, columns)

    def figure(self, *columns: str) -> go.Figure:
        """Each group's accuracy, beside what guessing gets."""
        return accuracy_bars(self.by(*columns))
