"""The choice of stories and model, and the study that goes with it."""

from dataclasses import dataclass
from datetime import datetime

import streamlit as st

from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.stories.published import PUBLISHED
from tomviz.belief.stories.sources import NAMED, load_stories, source_name
from tomviz.belief.stories.story import Condition, Story
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.result import Study, studies_of
from tomviz.belief.switch.result import Switch
from tomviz.belief.teaching.result import BeliefAdapter
from tomviz.belief.trace.result import Trace
from tomviz.core.model import short_name, split_name
from tomviz.data.downloads import DATASETS, MissingDatasetError, is_present
from tomviz.engine.cost import affordable
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.storage import SHIPPED, digest
from tomviz.ui import datasets, library, models, view
from tomviz.ui.hosting import hosting, is_public
from tomviz.ui.text import literal


@dataclass(frozen=True)
class Collection:
    source: str
    condition: Condition = Condition.FORWARD_BELIEF

    def __str__(self) -> str:
        """Its name in a link, which shouldn't give away the path of a user's file."""
        name = self.source if self.source in NAMED else digest(self.source)[:8]
        return name if self.condition is Condition.FORWARD_BELIEF else f"{name}-{self.condition}"

    @classmethod
    def of(cls, study: Study) -> "Collection":
        return cls(study.manifest.data.source, study.manifest.data.condition)

    @property
    def title(self) -> str:
        name = source_name(self.source)
        if self.source in PUBLISHED:
            return f"{name} (one ending)"
        if self.source in NAMED.keys() - DATASETS.keys():
            return f"{name} (model-written)"
        return f"{name}, {self.condition.replace('-', ' ')}"


@dataclass(frozen=True)
class Selection:
    collection: Collection
    model: ModelSpec
    study: Study | None


def collections() -> list[Collection]:
    known = [
        Collection("builtin"),
        Collection("reworded"),
        Collection("bigtom"),
        Collection("bigtom", Condition.FORWARD_ACTION),
    ]
    kinds = (Accuracy, Trace, Switch)
    measured = [Collection(one.manifest.source) for kind in kinds for one in library.every(kind)]
    uploaded = [Collection(source) for source in st.session_state.get("kept_stories", ())]
    studied = map(Collection.of, library.every(Study))
    # Shipped scores are no reason to ask for a download, and a download is reason enough to list.
    measured = [one for one in measured if one.source not in PUBLISHED]
    downloaded = [Collection(name) for name in PUBLISHED if is_present(name)]
    return list(dict.fromkeys([*known, *studied, *measured, *downloaded, *uploaded]))


def current() -> Selection:
    """What the choices come to. It works before they have been drawn."""
    options = collections()
    # Imported stories have another name here than in their owner's link, but the study doesn't.
    linked = (Collection.of(one) for one in library.every(Study) if one.id == view.text("study"))
    collection = view.chosen("stories", options, next(linked, options[0]))
    name = view.chosen("model", model_names(), models.served_model().name)
    studies = _studies_of(collection, name)
    study_id = view.chosen("study", (study.id for study in studies), "")
    study = next((s for s in studies if s.id == study_id), studies[0] if studies else None)
    return Selection(collection, _spec_of(name, study), study)


def stock_model() -> ModelSpec:
    """The chosen model without any belief adapter, which has no part in negotiating."""
    return current().model.stock


def twins() -> list[ModelSpec]:
    """The chosen model's taught version and then its stock one, of those that are here."""
    model = current().model
    both = (model if model.adapter else model.with_adapter(BeliefAdapter.kind), model.stock)
    return [own for own in both if own.name in model_names()]


def pick_twin() -> ModelSpec:
    """For one part of a page, which leaves the page's own model as it is."""
    if len(both := twins()) == 1:
        return both[0]
    titles = {"taught": "Taught model", "stock": "Stock model, before teaching"}
    return both[view.tab("Which version", "twin", titles) == "stock"]


def studies(now: Selection) -> list[Study]:
    return _studies_of(now.collection, now.model.name)


def choices_for(study: Study) -> dict[str, object]:
    model = "" if is_public() else study.manifest.model.name
    return {"stories": Collection.of(study), "model": model, "study": study.id}


def switch_to(model: str) -> None:
    """Choose the model, and start loading it."""
    view.remember(model=model)
    models.start(current().model)


def say_no_study() -> None:
    lack = f"{short_name(current().model.name)} has no study of these stories yet."
    st.info(literal(f"{lack} Choose other stories, or another model."))
    if not is_public():
        view.button("Run a study", "results", part="run")


def require_study() -> Study:
    """The chosen study. Without one, say how to get one, and end the page."""
    if not (study := current().study):
        say_no_study()
        st.stop()
    return study


def require_stories(now: Selection) -> dict[str, Story]:
    """The chosen stories' text. Without it, offer the download and end the page."""
    try:
        if now.study:
            return stories_of(now.study)
        return {
            s.id: s for s in load_stories(now.collection.source, now.collection.condition).stories
        }
    except MissingDatasetError:
        datasets.offer(now.collection.source, "The built-in stories work without it.")
        st.stop()


def _spec_of(name: str, study: Study | None) -> ModelSpec:
    """The user's own study is edited in the precision that it ran in, unless the host set one."""
    served = models.served_model()
    if is_public():
        return served
    is_own = study and study.folder.parent != SHIPPED
    if split_name(name)[0] == served.stock.name and (served.dtype != Dtype.FLOAT32 or not is_own):
        return ModelSpec(name, served.dtype)
    spec = ModelSpec.of(study.manifest.model) if study else ModelSpec(name)
    return spec if is_own or hosting().ray else affordable(spec)


def model_names() -> list[str]:
    others = [] if is_public() else [DEFAULT_MODEL, *library.model_names()]
    return list(dict.fromkeys([models.served_model().name, *others]))


def _studies_of(collection: Collection, model: str) -> list[Study]:
    return studies_of(library.results(), model, collection.source, collection.condition)


def dated(study: Study) -> str:
    """What tells two runs of the same study apart."""
    return (
        f"{datetime.fromtimestamp(study.saved_at):%d %b %H:%M}" if study.saved_at else study.id[-4:]
    )
