"""tomviz from a notebook. This is the only public module, and docs/python.md is its manual."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.agent import chat as game
from tomviz.agent.opponent import Opponent
from tomviz.agent.speech import ReplyKind
from tomviz.artifacts import catalogue
from tomviz.artifacts.kinds import study as stored
from tomviz.artifacts.kinds.study import ProjectionKind, Readout
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.charts.heatmap import heatmap, reach_of
from tomviz.data import sources
from tomviz.data.dialogues import Intent, Item
from tomviz.data.files import existing_file, read_bytes
from tomviz.data.stories import Condition, Story, StorySet
from tomviz.data.story_files import parse_stories
from tomviz.data.story_records import as_json
from tomviz.data.transcripts import read_transcripts
from tomviz.errors import TomvizError
from tomviz.perspective import flip_map, live, projection
from tomviz.perspective.analysis import findings
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.analysis.tables import Measure
from tomviz.perspective.effects import Effect, with_outcomes
from tomviz.perspective.request import StudyRequest, parse_layers
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.rewriters import rewrite_story
from tomviz.perspective.study import run_study
from tomviz.perspective.views import pose_story, view_stories
from tomviz.probes.table import read_all
from tomviz.reports import archives, chats
from tomviz.reports.html import report
from tomviz.reports.tables import edits_csv
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.steering.vectors import DEFAULT_STRENGTH, SteeringSettings
from tomviz.storage import write_atomically

__all__ = [
    "Chat",
    "Model",
    "Rewrite",
    "Story",
    "Study",
    "TomvizError",
    "load_stories",
    "open_study",
    "rewrite",
]
_Choice = TypeVar("_Choice", bound=StrEnum)


def load_stories(source: str | Path, *, limit: int | None = None) -> list[Story]:
    """Those of "builtin", "bigtom" or a file."""
    return list(sources.load_stories(str(source), limit=limit).stories)


def rewrite(story: Story) -> Rewrite:
    """The story as its protagonist lives it: your correction, or else the rules' rewrite."""
    return rewrite_story(_checked([story])[0])


def open_study(name: str | Path) -> "Study":
    """By any unique part of its id, or by the path of an exported .zip, which is imported."""
    if not str(name).lower().endswith(".zip"):
        return Study(catalogue.find_study(str(name)))
    result = archives.import_artifact(read_bytes(existing_file(name), archives.MAX_BYTES))
    if not isinstance(result, stored.Study):
        raise TomvizError(f"{result.folder.name} was imported, but it isn't a study.")
    return Study(result)


class Study:
    """A finished study, from `open_study` or `Model.study`. Its tables are copies."""

    def __init__(self, study: stored.Study) -> None:
        self._study = study
        self.id: str = study.id

    def __repr__(self) -> str:
        return f"{findings.title(self._study)}. {findings.on_flips(headline(self._study))}"

    @property
    def stories(self) -> pd.DataFrame:
        return self._study.stories.copy()

    @property
    def edits(self) -> pd.DataFrame:
        return with_outcomes(self._study.edits)

    def flips(self, *, kind: str = "anchored") -> pd.DataFrame:
        """The held-out flip rate of the edit and of each control, with its 95% interval."""
        flips = headline(self._study, _one_of(ProjectionKind, kind)).flips
        return pd.DataFrame(map(asdict, flips.values()), index=list(map(str, flips)))

    def figure(self, *, kind: str = "anchored") -> go.Figure:
        """Net flips by layer and α."""
        shown = (_one_of(ProjectionKind, kind), Effect.NET, Measure.FLIPS)
        return heatmap(self._study, *shown, reach_of([self._study], *shown))

    def activations(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """x and y, each [kept stories, width], in the order of `stories`."""
        if not (pairs := self._study.pairs(layer)):
            layers = ", ".join(map(str, self._study.stored_layers)) or "none"
            raise TomvizError(f"{self.id} has no activations at layer {layer}. It has: {layers}.")
        return pairs.x, pairs.y

    def projection(self, layer: int, *, kind: str = "anchored") -> tuple[np.ndarray, np.ndarray]:
        """W and b in y ≈ xW + b, fitted on all the kept stories."""
        fitted = projection.fit(_one_of(ProjectionKind, kind), *self.activations(layer))
        return fitted.predict(np.eye(len(fitted.bias))) - fitted.bias, fitted.bias

    def save(self, path: str | Path) -> None:
        """Its report as .html, its edits as .csv, or its bundle as .zip."""
        exports = {".html": report, ".csv": edits_csv, ".zip": archives.export_artifact}
        if not (export := exports.get(Path(path).suffix.lower())):
            raise TomvizError(f"Give a path that ends in one of {', '.join(exports)}.")
        write_atomically(Path(path).expanduser().absolute(), export(self._study))


class Model:
    """A model in a process of its own, or on a Ray cluster. Close it, or use it in a `with`."""

    def __init__(
        self, name: str | Path = DEFAULT_MODEL, *, dtype: str = "float32", ray: str | None = None
    ) -> None:
        self._worker = Worker(ModelSpec(str(name), _one_of(Dtype, dtype)), ray=ray)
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
            own = StorySet("stories", Condition.FORWARD_BELIEF, _checked(stories))
            stories = sources.keep_stories(own)
        chosen = parse_layers(",".join(map(str, layers)))
        request = StudyRequest(str(stories), self._worker.spec, limit, layers=chosen)
        return Study(run_study(request, self._worker))

    def activations(self, story: Story) -> dict[str, np.ndarray]:
        """Each version's last token, [layers, width], with the answer as a sentence to complete."""
        (story,) = _checked([story])
        if not (posed := pose_story(self._client, story, rewrite_story(story), Readout.COMPLETION)):
            raise TomvizError("No single token tells this story's two answers apart.")
        (views,) = view_stories(self._client, [posed])
        return {str(version): view.residuals for version, view in views.items()}

    def flip_map(self, story: Story, study: Study, *, kind: str = "anchored") -> pd.DataFrame:
        """The edit and its control at each layer and α, by projections that never saw the story."""
        own, story = study._study, _checked([story])[0]
        if own.manifest.model.name != self._worker.spec.name:
            raise TomvizError(
                f"{study.id} is a study of {own.manifest.model.name}, not this model."
            )
        pairs = {
            layer: live.training_pairs(own, self._worker, layer, lambda _: None)
            for layer in flip_map.mapped_layers(own)
        }
        return flip_map.flip_map(
            own, self._client, story, _one_of(ProjectionKind, kind), pairs
        ).rows

    def read(self, transcripts: str | Path) -> pd.DataFrame:
        """What the probes read in each speaker, after each turn of each dialogue in the file."""
        return read_all(self._client, read_transcripts(transcripts), catalogue.all_artifacts()[0])

    def chat(self, saved: str | Path | None = None, *, seed: int = 0) -> "Chat":
        """A new game, or one that was saved here or in the dashboard."""
        if not 0 <= seed < 2**32:
            raise TomvizError(f"The seed must be from 0 to {2**32 - 1}.")
        chat = chats.import_chat(read_bytes(existing_file(saved))) if saved else game.Chat(seed)
        return Chat(Opponent.of(self._client, catalogue.all_artifacts()[0]), chat)


class Chat:
    """A conversation with the agent, from `Model.chat`."""

    def __init__(self, opponent: Opponent, chat: game.Chat) -> None:
        self._opponent = opponent
        self._chat = chat

    def say(
        self,
        text: str,
        *,
        desire: str | None = None,
        belief: str | None = None,
        intents: Iterable[str] = (),
        strength: float = DEFAULT_STRENGTH,
    ) -> dict[str, str]:
        """The "plain", "steered" and "random" replies. With no dial set, autopilot steers."""
        wants, believes = (_one_of(Item, own) if own else None for own in (desire, belief))
        dials = SteeringSettings(
            wants, believes, {_one_of(Intent, own): 1.0 for own in intents}, strength
        )
        controls = game.Controls(dials, autopilot=not dials.levels, compare=ReplyKind.RANDOM)
        self._chat = self._opponent.answer(self._chat, text, controls)
        return {str(voice): said.text for voice, said in self._chat.talks[-1].replies.items()}

    def save(self, path: str | Path) -> None:
        content = chats.export_chat(self._chat, self._opponent.client.ready.model.short_name)
        write_atomically(Path(path).expanduser().absolute(), content)


def _checked(stories: Sequence[Story]) -> tuple[Story, ...]:
    """Tidied and checked as a file's would be."""
    return parse_stories(as_json(StorySet("", Condition.FORWARD_BELIEF, tuple(stories))))


def _one_of(choices: type[_Choice], name: str) -> _Choice:
    try:
        return choices(name.lower())
    except ValueError as error:
        raise TomvizError(f"{name!r} isn't one of {', '.join(choices)}.") from error
