"""Stories, and what is found on them: studies, accuracy and traces."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import checked, one_of, typed
from tomviz.api._result import EXPORTS, Result, drawn, opened, save_as
from tomviz.belief.accuracy import report
from tomviz.belief.accuracy.result import Accuracy as StoredAccuracy
from tomviz.belief.rewrite.corrections import save_correction
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories import sources
from tomviz.belief.stories.story import Condition, Story
from tomviz.belief.study import comparison, findings, projection
from tomviz.belief.study import result as stored
from tomviz.belief.study.drawings import net_flip_map
from tomviz.belief.study.estimates import (
    Measure,
    by_target,
    cell_stories,
    cells,
    checked_projection,
    errors,
    headline,
    with_outcomes,
)
from tomviz.belief.study.heatmap import heatmap, reach_of
from tomviz.belief.study.live import checked_setting
from tomviz.belief.study.result import among
from tomviz.belief.trace import heads
from tomviz.belief.trace.report import on_story, word_map
from tomviz.belief.trace.story import StoryTrace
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
    """Those of a named set, a file or a folder. `columns` is as for `--columns`."""
    return list(
        sources.load_stories(str(source), one_of(Condition, condition), limit, columns).stories
    )


@typed
def rewrite(story: Story, *, service_model: str | None = None) -> Rewrite:
    """The story as its protagonist lives it: your correction, else a service's or tomviz's."""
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
def by_depth(
    first: "Study", *others: "Study", kind: str = "anchored", effect: str = "net"
) -> pd.DataFrame:
    """Each study's held-out flip rate by layer, with a `depth` that is 1 at its model's last."""
    studies = [own._study for own in (first, *others)]
    kind, *_ = [checked_projection(own, kind) for own in studies]
    return comparison.by_depth(studies, kind, first._effect(effect).name)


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

    def by_target(self) -> dict[bool, list[str]]:
        """The kept stories' ids, by whether the view that the edit aims at is answered right."""
        return by_target(self._study)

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

    def cell(
        self,
        layer: int | None = None,
        alpha: float | None = None,
        *,
        kind: str = "anchored",
        effect: str = "net",
    ) -> pd.DataFrame:
        """The stories in one of those cells, by default the headline's, the most moved first."""
        study, chosen = self._study, self._effect(effect)
        kind = checked_projection(study, kind)
        layer, alpha = checked_setting(study, kind, layer, alpha)
        if chosen.swept and alpha not in (alphas := study.manifest.alphas[kind]):
            raise TomvizError(f"{self.id} has no α of {alpha:g}, only {alphas}.")
        return cell_stories(study, kind, layer, alpha if chosen.swept else None, chosen).copy()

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
        own = {
            ".zip": lambda _: archives.export_result(self._whole),
            ".svg": lambda study: net_flip_map(study, checked_projection(study, kind)).file(),
        }
        save_as(path, self._study, EXPORTS | own)

    def _effect(self, name: str) -> stored.Effect:
        if name not in (effects := self._study.effects):
            raise TomvizError(f"{self.id} has no effect {name!r}, only {', '.join(effects)}.")
        return effects[name]


@typed
class Accuracy(Result):
    """From `Model.accuracy`. Groups are by "condition", or by any of your file's own columns."""

    _result: StoredAccuracy

    @property
    def table(self) -> pd.DataFrame:
        """A row for each item: whether it is `right`, its `log_odds`, and your own columns."""
        return self._result.items.copy()

    def by(self, *columns: str) -> pd.DataFrame:
        """How often each version is right in each group, with 95% intervals."""
        return report.rates(self._result, columns)

    def rules(self, *columns: str) -> pd.DataFrame:
        """The same for the rules "first", "last" and "negation", which are its index."""
        if not (found := report.rule_rates(self._result, columns)):
            raise TomvizError(f"{self.id} was stored without the rules. Measure it again.")
        return pd.concat(found, names=["rule"]).droplevel(1)

    def compare(self, other: "Accuracy", *columns: str) -> pd.DataFrame:
        """The other's paired lead in each group, on the items that both have."""
        return report.leads(self._result, other._result, columns)

    def figure(self, *columns: str) -> go.Figure:
        """Each group's accuracy, beside what the rules and guessing get."""
        return report.accuracy_bars(self._result, columns)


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
        """How far patching each word at each layer `moved` the answer, and if that is `exact`."""
        return self._trace.patches.copy()

    @property
    def noise(self) -> pd.DataFrame:
        """The control: at each layer's strongest place, noise as large as the patch."""
        return self._trace.noise.copy()

    @property
    def heads(self) -> pd.DataFrame:
        """How far each head at the last token `moved` the next word, beside its `noise`."""
        return heads.means(self._trace)

    @property
    def mlps(self) -> pd.DataFrame:
        """The same for each layer's MLP."""
        return pd.DataFrame(self._trace.mlps).copy()

    @property
    def lens(self) -> pd.DataFrame:
        """The logit lens after each ending, by layer."""
        return self._trace.lens.copy()

    def figure(self) -> go.Figure:
        """The heatmap of layers by words."""
        return word_map(self._trace)
