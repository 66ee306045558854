"""The sidebar's choice of stories and model, and the study that goes with it."""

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
from tomviz.core.text import listed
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


def selection() -> Selection:
    """What the sidebar's choices come to. It works before the sidebar has been drawn."""
    options = collections()
    # Imported stories have another name here than in their owner's link, but the study doesn't.
    linked = (Collection.of(one) for one in library.every(Study) if one.id == view.text("study"))
    collection = view.chosen("stories", options, next(linked, options[0]))
    name = view.chosen("model", _model_names(), models.served_model().name)
    studies = _studies_of(collection, name)
    study_id = view.chosen("study", (study.id for study in studies), "")
    study = next((s for s in studies if s.id == study_id), studies[0] if studies else None)
    return Selection(collection, _spec_of(name, study), study)


def stock_model() -> ModelSpec:
    """The chosen model without any belief adapter, which has no part in negotiating."""
    return selection().model.stock


def prefer_taught() -> None:
    """Choose the served model's taught twin, unless a model has been chosen."""
    if not view.text("model") and (twin := _twin_of(models.served_model().stock)):
        view.remember(model=twin.name)


def draw(with_stories: bool) -> None:
    now = selection()
    model = now.model if with_stories else now.model.stock
    with st.sidebar:
        if with_stories:
            view.choose(
                st.selectbox, "Stories", "stories", collections(), now.collection, lambda c: c.title
            )
        names = _model_names() if with_stories else {split_name(n)[0]: 0 for n in _model_names()}
        view.choose(
            st.selectbox, "Model", "model", names, model.name, short_name, disabled=is_public()
        )
        if with_stories:
            offer_twin(model, "sidebar")
        studies = {study.id: study for study in _studies_of(now.collection, now.model.name)}
        if with_stories and now.study and len(studies) > 1:
            view.choose(
                st.selectbox, "Study", "study", studies, now.study.id, lambda s: _scope(studies[s])
            )
    if with_stories and now.study and now.collection.source not in NAMED:
        view.remember(study=now.study.id)
    _say_what_the_link_lacks(now, with_stories)
    models.status(model)
    with st.sidebar:
        if with_stories and not is_public() and not is_present("bigtom"):
            datasets.download_button("bigtom", "sidebar", _choose_bigtom)
        for problem in library.problems():
            st.warning(literal(str(problem)))


def _say_what_the_link_lacks(now: Selection, with_stories: bool) -> None:
    is_found = now.study and now.study.id == view.text("study")
    lacks = {
        "stories": with_stories and not is_found and view.is_unmet("stories", collections()),
        "study": with_stories and view.is_unmet("study", (one.id for one in library.every(Study))),
        "model": view.is_unmet("model", _model_names()),
    }
    if missing := [name for name, is_missing in lacks.items() if is_missing]:
        shown = f"{now.collection.title} on " * with_stories + short_name(now.model.name)
        st.info(
            literal(
                f"This tomviz lacks the link's {listed(missing)}, so this page shows {shown}. "
                "The link's sender can export their result from Share."
            )
        )


def offer_twin(model: ModelSpec, key: str) -> None:
    """One click between a stock model and its taught twin."""
    if twin := _twin_of(model):
        st.button(
            f"Show the {'taught' if twin.adapter else 'stock'} model",
            key=f"twin_{key}",
            icon=":material/swap_horiz:",
            help="The taught model is the stock one, trained further on belief stories.",
            on_click=view.remember,
            kwargs={"model": twin.name},
        )


def show(study: Study) -> None:
    model = "" if is_public() else study.manifest.model.name
    view.remember(stories=Collection.of(study), model=model, study=study.id)


def switch_to(model: str) -> None:
    """Choose the model, and start loading it."""
    view.remember(model=model)
    models.start(selection().model)


def link_to_run(label: str) -> None:
    if not is_public():
        st.page_link("pages/run.py", label=label, icon=":material/play_arrow:")


def say_no_study() -> None:
    lack = f"{short_name(selection().model.name)} has no study of these stories yet."
    st.info(literal(f"{lack} Choose others in the sidebar."))
    link_to_run("Run a study")


def require_study(or_shipped: bool = False) -> Study:
    """The chosen study. Without one, say how to get one, and end the page or use the default's."""
    now = selection()
    if now.study:
        return now.study
    say_no_study()
    shipped = _studies_of(Collection("builtin"), DEFAULT_MODEL)
    if not (or_shipped and shipped):
        st.stop()
    return shipped[0]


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


def _choose_bigtom() -> None:
    if selection().collection.source != "bigtom":
        view.remember(stories=Collection("bigtom"))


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


def _twin_of(model: ModelSpec) -> ModelSpec | None:
    twin = model.stock if model.adapter else model.with_adapter(BeliefAdapter.kind)
    return twin if twin.name in _model_names() else None


def _model_names() -> list[str]:
    others = [] if is_public() else [DEFAULT_MODEL, *library.model_names()]
    return list(dict.fromkeys([models.served_model().name, *others]))


def _studies_of(collection: Collection, model: str) -> list[Study]:
    return studies_of(library.results(), model, collection.source, collection.condition)


def _scope(study: Study) -> str:
    size = f"{len(study.stories)} stories, {len(study.manifest.layers)} layers"
    return f"{size}, {study.manifest.readout} ({dated(study)})"


def dated(study: Study) -> str:
    """What tells two runs of the same study apart."""
    return (
        f"{datetime.fromtimestamp(study.saved_at):%d %b %H:%M}" if study.saved_at else study.id[-4:]
    )
