"""Where the tour's runs come from: the model if it is here, and otherwise a recording."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import streamlit as st

from tomviz.belief.stories.story import Story
from tomviz.belief.study.live import ready_layers
from tomviz.belief.study.result import Study
from tomviz.engine.protocol import Loading
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.store.catalogue import find, result_folders
from tomviz.store.migrations import successor
from tomviz.tour import demonstrations
from tomviz.tour.result import Exchange, Flip, Recording, RecordingManifest
from tomviz.ui import library, models


@dataclass(frozen=True)
class Stage:
    recorded: RecordingManifest
    worker: Worker | None

    @cached_property
    def study(self) -> Study:
        """It is slow to open, and the first step does without it."""
        return find(Study, name=self.recorded.study, among=library.every(Study))

    def flip(self) -> Flip:
        """It says on the page which it is, as `haggle` does."""
        recorded, worker = self.recorded.flip, self.worker
        if not (worker and recorded.layer in ready_layers(self.study, worker.wait().model)):
            mark(is_live=False)
            return recorded
        mark(is_live=True)
        with st.spinner("Asking the model"):
            return _flip(worker, self.study, recorded.story, recorded.layer)

    def haggle(self, lines: tuple[str, ...], wants: str) -> list[Exchange]:
        mark(is_live=self.worker is not None)
        paths = [lines[: count + 1] for count in range(len(lines))]
        if self.worker:
            with st.spinner("The model is answering"):
                return [
                    demonstrations.last_exchange(_chat(self.worker, own, wants), wants)
                    for own in paths
                ]
        return [one for one in self.recorded.exchanges if one.lines in paths and one.wants == wants]


def mark(is_live: bool) -> None:
    if is_live:
        st.caption(":green-badge[:material/bolt: Live] The model is running this now.")
    else:
        st.caption(":orange-badge[:material/replay: Recording] of a real run.")


def set_up() -> Stage:
    """The served model's own recording, if there is one. A model that fails to load is no fault."""
    served, here = models.served_model(), result_folders()
    manifests = (one.manifest for one in library.every(Recording))
    found = [replace(one, study=successor(one.study, here)) for one in manifests]
    if not (found := [one for one in found if one.study in here]):
        raise TomvizError("The tour has no recording. Run `tomviz record`.")
    recorded = min(found, key=lambda one: one.model.name != served.name)
    if isinstance(models.state_of(served), Loading):
        with st.container(key="loading"):
            models.show_loading(served)
    if worker := models.ready(served) if recorded.model.name == served.name else None:
        models.warm_up(worker)
    return Stage(recorded, worker)


@lru_cache(maxsize=2)
def _flip(worker: Worker, study: Study, story: Story, layer: int) -> Flip:
    pairs = study.pairs(layer)
    assert pairs
    return demonstrations.flip(models.client(worker), study, story, layer, pairs)


@lru_cache(maxsize=128)
def _chat(worker: Worker, lines: tuple[str, ...], wants: str) -> Negotiation:
    before = _chat(worker, lines[:-1], wants) if lines[:-1] else None
    opponent = Opponent.of(models.client(worker), library.results())
    return demonstrations.haggle(opponent, before, lines[-1], wants)
