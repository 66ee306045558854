"""A loaded model, and all that can be asked of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from tomviz.api._arguments import checked, one_of
from tomviz.api._chat import Chat, open_chat
from tomviz.api._study import Study
from tomviz.artifacts import catalogue
from tomviz.artifacts.kinds.study import Pairs
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.data import sources
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.transcripts import read_transcripts
from tomviz.errors import TomvizError
from tomviz.perspective import live
from tomviz.perspective.accuracy import run_accuracy
from tomviz.perspective.analysis.answers import by_condition
from tomviz.perspective.analysis.headline import checked_projection
from tomviz.perspective.readouts import READOUTS
from tomviz.perspective.request import AccuracyRequest, StudyRequest, parse_layers
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.study import run_study
from tomviz.perspective.views import pose_story, view_stories
from tomviz.probes.reading import read_all
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import SCENARIOS

Stories = str | Path | Sequence[Story]


def _source(stories: Stories, condition: Condition = Condition.FORWARD_BELIEF) -> str:
    if isinstance(stories, str | Path):
        return str(stories)
    return str(sources.keep_stories(StorySet("stories", condition, checked(stories))))


def _readout(name: str | None) -> str | None:
    return None if name is None else READOUTS.find(name).name


class Model:
    """A model in a process of its own, or on a Ray cluster. Close it, or use it in a `with`."""

    def __init__(
        self, name: str | Path = DEFAULT_MODEL, *, dtype: str = "float32", ray: str | None = None
    ) -> None:
        self._worker = Worker(ModelSpec(str(name), one_of(Dtype, dtype)), ray=ray)
        self._client = Client(self._worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._worker.close()

    def study(
        self,
        stories: Stories,
        *,
        limit: int | None = None,
        layers: Iterable[int] = (),
        condition: str = "forward-belief",
        readout: str | None = None,
        service_model: str | None = None,
        seed: int = 0,
    ) -> Study:
        """Run the study, by default at every layer. It resumes if it was stopped."""
        asked, chosen = one_of(Condition, condition), parse_layers(",".join(map(str, layers)))
        common = (_source(stories, asked), self._worker.spec, limit, _readout(readout))
        request = StudyRequest(*common, asked, chosen, service_model, seed)
        return Study(run_study(request, self._worker))

    def accuracy(
        self, stories: Stories, *, limit: int | None = None, readout: str | None = None
    ) -> pd.DataFrame:
        """How often it is right, with 95% intervals, in each condition that the stories have."""
        request = AccuracyRequest(_source(stories), self._worker.spec, limit, _readout(readout))
        return pd.DataFrame(
            {"condition": str(condition), "version": version, **asdict(estimate)}
            for condition, rates in by_condition(run_accuracy(request, self._worker)).items()
            for version, estimate in rates.items()
        )

    def activations(self, story: Story) -> dict[str, np.ndarray]:
        """Each version's last token, [layers, width], with the answer as a sentence to complete."""
        (story,) = checked([story])
        if not (posed := pose_story(self._client, story, rewrite_story(story), "completion")):
            raise TomvizError("No single token tells this story's two answers apart.")
        (views,) = view_stories(self._client, [posed])
        return {str(version): view.residuals for version, view in views.items()}

    def flip_map(self, story: Story, study: Study, *, kind: str = "anchored") -> pd.DataFrame:
        """The edit and its control at each layer and α, by projections that never saw the story."""
        own, story = study._study, checked([story])[0]
        kind, pairs = checked_projection(own, kind), self._pairs(study, live.mapped_layers(own))
        return live.flip_map(own, self._client, story, kind, pairs).rows

    def edit(
        self,
        story: Story,
        study: Study,
        *,
        layer: int | None = None,
        alpha: float | None = None,
        kind: str = "anchored",
    ) -> pd.DataFrame:
        """A row for each edit and control at one setting, by default the study's headline one."""
        own, story = study._study, checked([story])[0]
        layer, alpha = live.checked_setting(
            own, kind := checked_projection(own, kind), layer, alpha
        )
        pairs = self._pairs(study, [layer])[layer]
        curve = live.edit_curve(own, self._client, story, kind, layer, pairs, [alpha])
        return curve.rows.set_index("edit")

    def _pairs(self, study: Study, layers: Iterable[int]) -> dict[int, Pairs]:
        own = study._study
        if (name := own.manifest.model.name) != self._worker.spec.name:
            raise TomvizError(f"{study.id} is a study of {name}, not this model.")
        return {at: live.training_pairs(own, self._worker, at, lambda _: None) for at in layers}

    def read(self, transcripts: str | Path, *, scenario: str | None = None) -> pd.DataFrame:
        """What the probes read in each speaker, after each turn of each dialogue in the file."""
        dialogues = read_transcripts(transcripts, SCENARIOS.find(scenario) if scenario else None)
        return read_all(self._client, dialogues, catalogue.all_artifacts()[0])

    def chat(
        self,
        saved: str | Path | None = None,
        *,
        seed: int = 0,
        agent: str | None = None,
        scenario: str = DEFAULT_SCENARIO.name,
    ) -> Chat:
        """A new game, or one that was saved here or in the dashboard. `agent` is part of an id."""
        return open_chat(self._worker, saved, seed, agent, scenario)
