"""Finding the finished results, the user's own and those that ship with the product."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from tomviz.core.model import ModelInfo
from tomviz.errors import MissingError, TomvizError
from tomviz.storage import SHIPPED, cache_dir
from tomviz.store import files
from tomviz.store.result import KINDS, Result

Kind = TypeVar("Kind", bound=Result)


def find(
    kind: type[Kind],
    model: str | ModelInfo | None = None,
    name: str | None = None,
    *,
    among: Iterable[object] | None = None,
    where: Callable[[Kind], object] = bool,
    missing: str = "",
) -> Kind:
    """The best of that kind for the model, or the one whose id is or contains `name`.

    A name that fits several means a study if it fits any, and those that it then fits must be runs
    of the same thing. `missing` is what to say if there is none.
    """
    if name is not None:
        among = _named(kind, name, among)
    if not (found := ranked(kind, model, among=among, where=where)):
        usual = f"There is no {kind.kind or 'result'} {name!r}. `tomviz results` lists them."
        raise MissingError(on_damage(kind.kind) + (missing or usual))
    if name is not None:
        found = [one for one in found if one.kind == "study"] or found
        if len({one.subject for one in found}) > 1:
            ids = ", ".join(sorted(one.id for one in found))
            raise TomvizError(f"{name!r} fits several results: {ids}.")
    return found[0]


def ranked(
    kind: type[Kind],
    model: str | ModelInfo | None = None,
    *,
    among: Iterable[object] | None = None,
    where: Callable[[Kind], object] = bool,
) -> list[Kind]:
    """The best first: one that fits the loaded model, then the fullest, and then the newest."""
    wanted = model.name if isinstance(model, ModelInfo) else model

    def merit(one: Kind) -> tuple[object, ...]:
        fits = isinstance(model, ModelInfo) and one.manifest.model.fits(model)
        return fits, one.extent, one.stored_format, one.saved_at

    among = all_results(kind.kind) if among is None else among
    every = (one for one in among if isinstance(one, kind))
    own = (one for one in every if wanted in (None, one.manifest.model and one.manifest.model.name))
    return sorted(filter(where, own), key=merit, reverse=True)


def all_results(kind: str = "") -> list[Result]:
    """Those that open, which all callers share. Opening every kind takes about a second."""
    folders = (folder for id, folder in result_folders().items() if id.startswith(kind))
    return [one for one in map(_opened, folders) if isinstance(one, Result)]


def problems() -> list[TomvizError]:
    """Why any others won't open."""
    return [one for one in map(_opened, result_folders().values()) if isinstance(one, TomvizError)]


def damaged(kind: str) -> dict[Path, files.DamagedError]:
    """The folders of that kind that are damaged, each with what to tell the user."""
    own = (folder for id, folder in result_folders().items() if id.startswith(f"{kind}-"))
    found = {folder: _opened(folder) for folder in own}
    return {folder: one for folder, one in found.items() if isinstance(one, files.DamagedError)}


def on_damage(kind: str) -> str:
    """What to say first when none of that kind is found, since a damaged one may be the one."""
    return "".join(f"The result {folder.name} is damaged. " for folder in damaged(kind))


def is_shipped(result: Result) -> bool:
    """Also where the user has a copy of it, as after renaming a concept."""
    return result.id in _shipped()


def result_folders() -> dict[str, Path]:
    """By id. The user's own replaces a shipped one of the same id."""
    return _shipped() | _folders_in(cache_dir() / "results")


def load_result(folder: Path) -> Result:
    if kind := KINDS.get(folder.name.partition("-")[0]):
        return kind.load(folder)
    raise TomvizError(f"The result {folder.name} is of a kind that this tomviz can't open.")


def _named(kind: type[Result], name: str, among: Iterable[object] | None) -> list[Result]:
    """Only those that the name fits are opened, and one that won't open says why."""
    given = {one.id: one for one in among or () if isinstance(one, kind)}
    folders = {} if among is not None else result_folders()
    ids = [id for id in (*given, *folders) if id.startswith(kind.kind) and name.lower() in id]
    return [given.get(id) or load_result(folders[id]) for id in ([name] if name in ids else ids)]


@cache  # a page asks a dozen times on each click
def _shipped() -> dict[str, Path]:
    return _folders_in(SHIPPED)


def _folders_in(root: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(root.glob(f"*/{files.MANIFEST}"))}


def _opened(folder: Path) -> Result | TomvizError:
    try:
        return _remembered(folder, _stamp(folder))
    except TomvizError as problem:
        return problem


@lru_cache(maxsize=512)
def _remembered(folder: Path, _stamp: object) -> Result:
    return load_result(folder)


def _stamp(folder: Path) -> object:
    """It changes when a user's result is made again or damaged. Shipped ones never change."""
    if folder.parent == SHIPPED:
        return None
    with files.reading(folder):
        stats = [path.stat() for path in sorted(folder.glob("[!.]*"))]
    return tuple((own.st_size, own.st_mtime_ns) for own in stats)
