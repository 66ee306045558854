"""The concepts that a person has: finding, storing, renaming and deleting them."""

import shutil
from collections.abc import Iterable
from dataclasses import replace

from tomviz.artifacts.files import array_bytes
from tomviz.artifacts.kinds.concept import Concept, ConceptManifest
from tomviz.artifacts.model import ModelInfo
from tomviz.backends.protocol import Steering
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED, cache_dir, writing_to

MAX_NAME = 40


def checked_name(name: str) -> str:
    if not 0 < len(tidied := tidy(name)) <= MAX_NAME:
        raise TomvizError(f"A concept needs a name of up to {MAX_NAME} characters.")
    return tidied


def concepts_of(model: str, results: Iterable[object]) -> list[Concept]:
    """The latest first."""
    own = [one for one in results if isinstance(one, Concept) and one.manifest.model.name == model]
    return sorted(own, key=lambda one: -one.saved_at)


def find_concept(name: str, model: str, results: Iterable[object]) -> Concept:
    """The one with that id, or the model's latest of that name."""
    every = [one for one in results if isinstance(one, Concept)]
    named = [one for one in every if name.casefold() in (one.id, one.manifest.name.casefold())]
    if own := concepts_of(model, named):
        return own[0]
    if named:
        raise TomvizError(f"{name!r} is for {named[0].manifest.model.short_name}, and not {model}.")
    names = ", ".join(dict.fromkeys(one.manifest.name for one in concepts_of(model, every)))
    raise TomvizError(f"There is no concept {name!r}. This model has: {names or 'none'}.")


def require_fit(concept: ConceptManifest, model: ModelInfo) -> None:
    if not concept.model.fits(model):
        made_for = concept.model.short_name
        made_for = f"an earlier {made_for}" if concept.model.name == model.name else made_for
        raise TomvizError(f"{concept.name!r} is for {made_for}, and not {model.short_name}.")


def keep(name: str, steering: Steering, model: ModelInfo, command: str) -> Concept:
    """Store vectors that weren't fitted here."""
    vectors, name = {str(layer): own for layer, own in steering.items()}, checked_name(name)
    folder = Concept.folder_for(name, model, name, array_bytes(vectors).hex())
    return Concept(folder, ConceptManifest(model, command, name)).save(vectors=vectors)


def renamed(concept: Concept, name: str) -> Concept:
    """It keeps its id, so links and saved chats still find it."""
    manifest = replace(concept.manifest, name=checked_name(name))
    folder = cache_dir() / "results" / concept.id
    return replace(concept, folder=folder, manifest=manifest).save(vectors=concept.vectors)


def delete(concept: Concept) -> None:
    if concept.folder.parent == SHIPPED:
        raise TomvizError(f"{concept.manifest.name!r} ships with tomviz, and can't be deleted.")
    with writing_to(concept.folder):
        shutil.rmtree(concept.folder)
