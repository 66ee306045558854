"""One story's trace."""

import pandas as pd
import plotly.graph_objects as go

from tomviz.api._notebook import drawn
from tomviz.belief.trace.patches import StoryTrace
from tomviz.belief.trace.report import on_story, word_map


class Trace:
    """From `Model.trace`. Every number is in log-odds of the true-belief answer.

    `missed` and `noticed` are those of the two endings, unedited.
    """

    def __init__(self, trace: StoryTrace) -> None:
        self._trace = trace
        self.missed: float = trace.missed
        self.noticed: float = trace.noticed

    def __repr__(self) -> str:
        return on_story(self._trace)

    def _repr_html_(self) -> str:
        return drawn(repr(self), self.figure())

    @property
    def table(self) -> pd.DataFrame:
        """How far patching each word at each layer `moved` the answer."""
        return self._trace.patches.copy()

    @property
    def noise(self) -> pd.DataFrame:
        """The control: at each layer's strongest place, noise as large as the patch."""
        return self._trace.noise.copy()

    @property
    def lens(self) -> pd.DataFrame:
        """The logit lens after each ending, by layer."""
        return self._trace.lens.copy()

    def figure(self) -> go.Figure:
        """The heatmap of layers by words."""
        return word_map(self._trace)
