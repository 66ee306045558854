"""Finding the finished artifacts, the user's own and those that ship with the product."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from tomviz.artifacts import files
from tomviz.artifacts.artifact import KINDS, Artifact
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.model import split_name
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.storage import SHIPPED, cache_dir


def artifact_folders() -> dict[str, Path]:
    """By id. The user's own replaces a shipped one of the same id."""
    return _shipped() | _folders_in(cache_dir() / "results")


def load_artifact(folder: Path) -> Artifact:
    if kind := KINDS.get(folder.name.partition("-")[0]):
        return kind.load(folder)
    raise TomvizError(f"The result {folder.name} is of a kind that this tomviz can't open.")


def all_artifacts() -> tuple[list[Artifact], list[TomvizError]]:
    """The finished artifacts, which all callers share, and why any others won't open."""
    found = list(map(_opened, artifact_folders().values()))
    problems = [one for one in found if isinstance(one, TomvizError)]
    return [one for one in found if isinstance(one, Artifact)], problems


def damaged(kind: str) -> dict[Path, files.DamagedError]:
    """The folders of that kind that are damaged, each with what to tell the user."""
    own = (folder for id, folder in artifact_folders().items() if id.startswith(f"{kind}-"))
    found = {folder: _opened(folder) for folder in own}
    return {folder: one for folder, one in found.items() if isinstance(one, files.DamagedError)}


def on_damage(kind: str) -> str:
    """What to say first when none of that kind is found, since a damaged one may be the one."""
    return "".join(f"The result {folder.name} is damaged. " for folder in damaged(kind))


def is_shipped(artifact: Artifact) -> bool:
    """Also where the user has a copy of it, as after renaming a concept."""
    return artifact.id in _shipped()


def find_artifact(name: str, kind: str = "") -> Artifact:
    """The artifact whose id is `name`, or the only one whose id contains it.

    Of several that contain it, a lone study is the one meant. A taught model's results and those
    from whole answers give way to others, so a name that was enough without them still is.
    """
    folders = {id: folder for id, folder in artifact_folders().items() if id.startswith(kind)}
    matches = [name] if name in folders else [id for id in folders if name.lower() in id]
    if not matches:
        raise TomvizError(f"There is no {kind or 'result'} {name!r}. `tomviz results` lists them.")
    meant = [id for id in matches if id.startswith(f"{Study.kind}-")] or matches
    if len(meant) > 1:
        meant = [id for id in meant if not _gives_way(folders[id])]
    if len(meant) != 1:
        raise TomvizError(f"{name!r} fits several results: {', '.join(matches)}.")
    return load_artifact(folders[meant[0]])


def find_study(name: str) -> Study:
    found = find_artifact(name, Study.kind)
    assert isinstance(found, Study)
    return found


def studies_of(
    artifacts: Iterable[Artifact],
    model: str,
    source: str = "builtin",
    condition: Condition = Condition.FORWARD_BELIEF,
) -> list[Study]:
    """The fullest first, and of two as full, the newer."""
    found = [
        one
        for one in artifacts
        if isinstance(one, Study)
        and one.manifest.model.name == model
        and (one.manifest.data.source, one.manifest.data.condition) == (source, condition)
    ]

    def fullness(study: Study) -> tuple[int, float, int]:
        return len(study.stories) * len(study.manifest.layers), study.saved_at, len(study.fits)

    return sorted(found, key=fullness, reverse=True)


@cache  # a page asks a dozen times on each click
def _shipped() -> dict[str, Path]:
    return _folders_in(SHIPPED)


def _folders_in(root: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(root.glob(f"*/{files.MANIFEST}"))}


def _opened(folder: Path) -> Artifact | TomvizError:
    try:
        return _remembered(folder, _stamp(folder))
    except TomvizError as problem:
        return problem


@lru_cache(maxsize=512)
def _remembered(folder: Path, _stamp: object) -> Artifact:
    return load_artifact(folder)


def _stamp(folder: Path) -> object:
    """It changes when a user's artifact is made again or damaged. Shipped ones never change."""
    if folder.parent == SHIPPED:
        return None
    with files.reading(folder):
        stats = [path.stat() for path in sorted(folder.glob("[!.]*"))]
    return tuple((own.st_size, own.st_mtime_ns) for own in stats)


def _gives_way(folder: Path) -> bool:
    if not isinstance(found := _opened(folder), Artifact):
        return False
    is_taught = found.manifest.model and split_name(found.manifest.model.name)[1]
    return bool(is_taught) or getattr(found.manifest, "readout", None) == "answers"
