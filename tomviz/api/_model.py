"""A loaded model, and all that can be asked of it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from tomviz.agent import chat as game
from tomviz.agent.opponent import Opponent
from tomviz.api._arguments import checked, one_of
from tomviz.api._chat import Chat
from tomviz.api._study import Study
from tomviz.artifacts import catalogue
from tomviz.artifacts.kinds.study import ProjectionKind, Readout
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.data import sources
from tomviz.data.files import existing_file, read_bytes
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.transcripts import read_transcripts
from tomviz.errors import TomvizError
from tomviz.perspective import flip_map, live
from tomviz.perspective.request import StudyRequest, parse_layers
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.study import run_study
from tomviz.perspective.views import pose_story, view_stories
from tomviz.probes.table import read_all
from tomviz.reports import chats
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker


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
        stories: str | Path | Sequence[Story],
        *,
        limit: int | None = None,
        layers: Iterable[int] = (),
    ) -> Study:
        """Run the study, by default at every layer. It resumes if it was stopped."""
        if not isinstance(stories, str | Path):
            own = StorySet("stories", Condition.FORWARD_BELIEF, checked(stories))
            stories = sources.keep_stories(own)
        chosen = parse_layers(",".join(map(str, layers)))
        request = StudyRequest(str(stories), self._worker.spec, limit, layers=chosen)
        return Study(run_study(request, self._worker))

    def activations(self, story: Story) -> dict[str, np.ndarray]:
        """Each version's last token, [layers, width], with the answer as a sentence to complete."""
        (story,) = checked([story])
        if not (posed := pose_story(self._client, story, rewrite_story(story), Readout.COMPLETION)):
            raise TomvizError("No single token tells this story's two answers apart.")
        (views,) = view_stories(self._client, [posed])
        return {str(version): view.residuals for version, view in views.items()}

    def flip_map(self, story: Story, study: Study, *, kind: str = "anchored") -> pd.DataFrame:
        """The edit and its control at each layer and α, by projections that never saw the story."""
        own, story = study._study, checked([story])[0]
        if own.manifest.model.name != self._worker.spec.name:
            raise TomvizError(
                f"{study.id} is a study of {own.manifest.model.name}, not this model."
            )
        pairs = {
            layer: live.training_pairs(own, self._worker, layer, lambda _: None)
            for layer in flip_map.mapped_layers(own)
        }
        return flip_map.flip_map(own, self._client, story, one_of(ProjectionKind, kind), pairs).rows

    def read(self, transcripts: str | Path) -> pd.DataFrame:
        """What the probes read in each speaker, after each turn of each dialogue in the file."""
        return read_all(self._client, read_transcripts(transcripts), catalogue.all_artifacts()[0])

    def chat(self, saved: str | Path | None = None, *, seed: int = 0) -> Chat:
        """A new game, or one that was saved here or in the dashboard."""
        if not 0 <= seed < 2**32:
            raise TomvizError(f"The seed must be from 0 to {2**32 - 1}.")
        chat = chats.import_chat(read_bytes(existing_file(saved))) if saved else game.Chat(seed)
        return Chat(Opponent.of(self._client, catalogue.all_artifacts()[0]), chat)
