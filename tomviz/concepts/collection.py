"""The concepts that a person has: finding, storing, renaming and deleting them."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tomviz.concepts.result import Concept, ConceptManifest
from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo
from tomviz.data.files import existing_file
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED, cache_dir, writing_to
from tomviz.store.catalogue import damaged, on_damage, ranked, result_folders
from tomviz.store.files import MANIFEST, DamagedError, array_bytes, reading
from tomviz.store.migrations import successor

MAX_NAME = 40


def checked_name(name: str) -> str:
    if not 0 < len(tidied := tidy(name)) <= MAX_NAME:
        raise TomvizError(f"A concept needs a name of up to {MAX_NAME} characters.")
    return tidied


def find_concept(name: str, model: str, results: Iterable[object]) -> Concept:
    """The one with that id, or the model's latest of that name, unless that is damaged."""
    every = ranked(Concept, among=results)
    named = _called(name, every)
    own, broken = ranked(Concept, model, among=named), _damaged_called(name)
    for folder, problem in broken.items():
        if not own or folder.stat().st_mtime >= own[0].saved_at:
            raise problem
    if own:
        return next((one for one in own if one.manifest.name == tidy(name)), own[0])
    if named:
        raise TomvizError(f"{name!r} is for {named[0].manifest.model.short_name}, and not {model}.")
    names = dict.fromkeys(one.manifest.name for one in ranked(Concept, model, among=every))
    damage = on_damage(Concept.kind)
    lack = f"{damage}No other concept is called" if damage else "There is no concept"
    raise TomvizError(f"{lack} {name!r}. This model has: {', '.join(names) or 'none'}.")


def is_known(name: str) -> bool:
    """Whether it is the name or the id of any concept, even of a damaged one."""
    return bool(_called(name, ranked(Concept)) or _damaged_called(name))


def is_path(source: str) -> bool:
    """Whether it means a file and not a concept, whose name may have dots and slashes too."""
    suffix, exists = Path(source).suffix[1:], False
    with suppress(TomvizError):
        exists = bool(existing_file(source))
    return bool(exists and suffix) if is_known(source) else exists or suffix.isalpha()


def _called(name: str, concepts: Iterable[Concept]) -> list[Concept]:
    wanted = successor(tidy(name).casefold(), result_folders())
    return [one for one in concepts if wanted in (one.id, one.manifest.name.casefold())]


def _damaged_called(name: str) -> dict[Path, DamagedError]:
    wanted, found = tidy(name).casefold(), damaged(Concept.kind).items()
    return {folder: why for folder, why in found if wanted in (folder.name, _name_left_in(folder))}


def _name_left_in(folder: Path) -> str | None:
    with suppress(DamagedError), reading(folder):
        return str(json.loads((folder / MANIFEST).read_bytes())["name"]).casefold()
    return None


def place_for(name: str, model: ModelInfo, *inputs: object) -> Path:
    """Where a new one goes. One that was made alike and then renamed keeps its own place."""
    taken = {one.id for one in ranked(Concept) if one.manifest.name != name}
    while (folder := Concept.folder_for(name, model, *inputs)).name in taken:
        inputs += (folder.name,)
    return folder


def require_fit(concept: ConceptManifest, model: ModelInfo) -> None:
    if not concept.model.fits(model):
        made_for = concept.model.short_name
        made_for = f"an earlier {made_for}" if concept.model.name == model.name else made_for
        raise TomvizError(f"{concept.name!r} is for {made_for}, and not {model.short_name}.")


def keep(name: str, direction: Direction, model: ModelInfo, command: str) -> Concept:
    """Store vectors that weren't fitted here."""
    vectors, name = {str(layer): own for layer, own in direction.items()}, checked_name(name)
    folder = place_for(name, model, name, array_bytes(vectors).hex())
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
