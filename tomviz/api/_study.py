"""Stories and finished studies."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import checked, one_of, typed
from tomviz.api._notebook import drawn
from tomviz.api._result import Result, opened
from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories import sources
from tomviz.belief.stories.story import Condition, Story
from tomviz.belief.study import comparison, findings, projection
from tomviz.belief.study import result as stored
from tomviz.belief.study.estimates import (
    Measure,
    cells,
    checked_projection,
    errors,
    headline,
    with_outcomes,
)
from tomviz.belief.study.heatmap import heatmap, reach_of
from tomviz.belief.study.result import among
from tomviz.errors import TomvizError
from tomviz.store import archives


@typed
def load_stories(
    source: str | Path,
    *,
    limit: int | None = None,
    condition: str = "forward-belief",
    columns: str | None = None,
) -> list[Story]:
    """Those of "builtin", "bigtom", a file or a folder. `columns` is as for `--columns`."""
    return list(
        sources.load_stories(str(source), one_of(Condition, condition), limit, columns).stories
    )


@typed
def rewrite(story: Story, *, service_model: str | None = None) -> Rewrite:
    """The story as its protagonist lives it: your correction, else a service's or the rules'."""
    return rewrite_story(checked([story])[0], service_model)


@typed
def confirm(story: Story, right: Rewrite | None = None) -> None:
    """Let its rewrite into studies in spite of its doubts, or keep the `right` one in its place."""
    (story,) = checked([story])
    save_correction(story, right or rewrite_story(story))


@typed
def open_study(name: str | Path) -> "Study":
    """By any unique part of its id, or by the path of an exported .zip, which is imported."""
    return Study(opened(stored.Study, name))


@typed
def compare(first: "Study", *others: "Study", kind: str = "anchored") -> pd.DataFrame:
    """Each other study's paired lead over the first, on the stories that both have."""
    studies = comparison.checked([own._study for own in (first, *others)])
    return comparison.paired(studies, checked_projection(studies[0], kind))


@typed
class Study(Result):
    """A finished study, from `open_study` or `Model.study`. Its tables are copies.

    `n_layers` counts the model's layers, and `layers` lists those that were edited.
    """

    def __init__(self, study: stored.Study, whole: stored.Study | None = None) -> None:
        super().__init__(study)
        self._study, self._whole = study, whole or study
        self.n_layers: int = study.manifest.model.n_layers
        self.layers: tuple[int, ...] = study.manifest.layers

    def __repr__(self) -> str:
        return f"{findings.title(self._study)}. {findings.on_flips(headline(self._study))}"

    def _repr_html_(self) -> str:
        return drawn(repr(self), self.figure())

    @property
    def stories(self) -> pd.DataFrame:
        return self._study.stories.copy()

    @property
    def edits(self) -> pd.DataFrame:
        return with_outcomes(self._study.edits)

    def among(self, stories: Iterable[str]) -> "Study":
        """The same study on the stories with those ids, for its figures and tables."""
        return Study(among(self._whole, set(stories)), self._whole)

    def flips(self, *, kind: str = "anchored") -> pd.DataFrame:
        """The held-out flip rate of the edit and of each control, with its 95% interval."""
        flips = headline(self._study, kind).flips
        return pd.DataFrame(map(asdict, flips.values()), index=list(flips))

    def by_layer(self, *, kind: str = "anchored") -> pd.DataFrame:
        """The same at each layer, where each story's α is the best on the other folds."""
        return pd.DataFrame(
            {"effect": name, "layer": layer, **asdict(estimate)}
            for layer in self.layers
            for name, estimate in headline(self._study, kind, layer).flips.items()
        )

    def by_layer_and_alpha(
        self, *, kind: str = "anchored", measure: str = "flipped"
    ) -> pd.DataFrame:
        """Each effect's cells, as Layers maps them. `measure` may be "shift" or "off_choice"."""
        study, measured = self._study, one_of(Measure, measure)
        kind = checked_projection(study, kind)
        tables = {name: cells(study, kind, own, measured) for name, own in study.effects.items()}
        return pd.concat(tables, names=["effect"]).reset_index("effect").reset_index(drop=True)

    def errors(self) -> pd.DataFrame:
        """How far each projection and baseline is from y on held-out stories, by layer."""
        return errors(self._study).copy()

    def figure(self, *, kind: str = "anchored") -> go.Figure:
        """Net flips by layer and α."""
        shown = (checked_projection(self._study, kind), stored.NET, Measure.FLIPS)
        return heatmap(self._study, *shown, reach_of([self._study], *shown))

    def activations(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """x and y, each [kept stories, width], in the order of `stories`."""
        if not (pairs := self._whole.pairs(layer)):
            layers = ", ".join(map(str, self._study.stored_layers)) or "none"
            raise TomvizError(f"{self.id} has no activations at layer {layer}. It has: {layers}.")
        chosen = self._whole.kept["story"].isin(self._study.kept["story"]).to_numpy()
        return pairs.x[chosen], pairs.y[chosen]

    def projection(self, layer: int, *, kind: str = "anchored") -> tuple[np.ndarray, np.ndarray]:
        """W and b in y ≈ xW + b, fitted on all the kept stories."""
        fitted = projection.fit(checked_projection(self._study, kind), *self.activations(layer))
        return fitted.predict(np.eye(len(fitted.bias))) - fitted.bias, fitted.bias

    def save(self, path: str | Path, *, kind: str = "anchored") -> None:
        """Its report as .html, its edits as .csv, all of it as .zip, or `figure(kind)` as .svg."""
        from tomviz.belief.study.svg import heatmap_svg  # Matplotlib is slow to import

        whole, svg = self._whole, lambda study: heatmap_svg(study, checked_projection(study, kind))
        self._save(path, {".zip": lambda _: archives.export_result(whole), ".svg": svg})
