"""An artifact as one zip file. A study takes along the user's own stories and rewrites."""

import io
import json
import re
import shlex
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.catalogue import artifact_folders, load_artifact
from tomviz.artifacts.files import (
    MANIFEST,
    DamagedError,
    read_folder,
    reading,
    with_manifest,
    write_folder,
)
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.kinds.switch import Switch
from tomviz.artifacts.kinds.trace import Trace
from tomviz.data.files import check_size
from tomviz.data.sources import NAMED, keep_stories
from tomviz.data.stories import StorySet
from tomviz.data.story_files import parse_stories
from tomviz.data.story_records import as_json
from tomviz.errors import TomvizError
from tomviz.perspective import material
from tomviz.perspective.analysis import findings
from tomviz.reports.kinds import check_usable
from tomviz.storage import cache_dir, writing_to

MAX_BYTES = 1_000_000_000  # packed or unpacked
MAX_FILES = 50

_STORIES, _REWRITES = "stories.json", "rewrites.json"
_MEMBER = re.compile(r"([a-z]+-[a-z0-9.-]{1,80})/([a-z]{1,20}\.(?:json|parquet|safetensors))")


def export_artifact(result: Artifact) -> bytes:
    files = _with_source(read_folder(result.folder), result, None)
    if isinstance(result, Study):
        files |= _own_text(result)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, own in files.items():
            archive.writestr(zipfile.ZipInfo(f"{result.id}/{name}"), own)
    return content.getvalue()


def import_artifact(
    content: bytes, check: Callable[[Artifact], object] = lambda _: None
) -> Artifact:
    """Add the artifact to the results, if it opens whole and passes `check`.

    It replaces only a damaged one.
    """
    name, files = _unpacked(content)
    stories, rewrites = files.pop(_STORIES, b""), files.pop(_REWRITES, None)
    with writing_to(cache_dir()), tempfile.TemporaryDirectory(dir=cache_dir()) as scratch:
        write_folder(Path(scratch, name), files)
        try:
            result = load_artifact(Path(scratch, name))
            with reading(result.folder):
                check_usable(result)
                if isinstance(result, Study):
                    files = _with_source(files, result, _kept_text(result, stories, rewrites))
        except DamagedError as error:
            raise TomvizError(f"The result {name} is damaged. Export it again.") from error
        check(result)
    if folder := artifact_folders().get(name):
        with suppress(DamagedError):
            return _same(load_artifact(folder), files)
    shutil.rmtree(folder := cache_dir() / "results" / name, ignore_errors=True)
    write_folder(folder, files)
    return load_artifact(folder)


def _unpacked(content: bytes) -> tuple[str, dict[str, bytes]]:
    """The artifact's name and files. Anything else in the zip, such as a Mac's notes, is left."""
    check_size(len(content), MAX_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) > MAX_FILES or sum(own.file_size for own in members) > MAX_BYTES:
                limits = f"{MAX_FILES} files or {MAX_BYTES // 10**6:,} MB"
                raise TomvizError(f"Unpacked, the result passes the limit of {limits}.")
            found = [match for own in members if (match := _MEMBER.fullmatch(own.filename))]
            if len({match[1] for match in found}) != 1:
                raise TomvizError(
                    "The zip file must hold one result's folder, as tomviz exports it."
                )
            return found[0][1], {match[2]: archive.read(match[0]) for match in found}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise TomvizError("The file isn't a whole zip file. Export the result again.") from error


def _own_text(study: Study) -> dict[str, bytes]:
    data, files = study.manifest.data, {}
    if data.source not in NAMED:
        stories = tuple(material.stories_of(study).values())
        files[_STORIES] = as_json(StorySet(data.source, data.condition, stories))
    if rewrites := material.unusual_rewrites(study):
        files[_REWRITES] = rewrites
    return files


def _kept_text(study: Study, stories: bytes, rewrites: bytes | None) -> str:
    """Where its stories now are. A path in someone else's manifest is never opened."""
    data, source = study.manifest.data, study.manifest.data.source
    if source not in NAMED:
        own = StorySet(source, data.condition, parse_stories(stories, data.condition))
        if [story.id for story in own.stories] != study.stories["story"].tolist():
            raise ValueError("these aren't the study's stories")
        if own.checksum != data.checksum:
            raise ValueError("the stories have changed")
        source = str(keep_stories(own))
    if rewrites:
        material.keep_rewrites(material.parse_rewrites(rewrites))
    return source


def _with_source(files: dict[str, bytes], result: Artifact, source: str | None) -> dict[str, bytes]:
    """With the stories at `source`, or for None under a name that gives no folder away."""
    fields = json.loads(files[MANIFEST])
    holder = fields["data"] if isinstance(result, Study) else fields
    if not isinstance(result, Study | Accuracy | Trace | Switch) or holder["source"] in NAMED:
        return files
    old, holder["source"] = holder["source"], source or findings.source_name(holder["source"])
    fields["command"] = fields["command"].replace(shlex.quote(old), shlex.quote(holder["source"]))
    return with_manifest(files, fields)


def _same(kept: Artifact, files: Mapping[str, bytes]) -> Artifact:
    data = {name: own for name, own in files.items() if name != MANIFEST}
    if not data.items() <= read_folder(kept.folder).items():
        raise TomvizError(f"Another result is already called {kept.id}, and was left as it is.")
    return kept
