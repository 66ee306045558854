"""A result as one zip file."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from tomviz.data.files import check_size
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, writing_to
from tomviz.store.catalogue import load_result, result_folders
from tomviz.store.files import (
    MANIFEST,
    DamagedError,
    read_folder,
    reading,
    write_folder,
)
from tomviz.store.result import Result

MAX_BYTES = 1_000_000_000  # packed or unpacked
MAX_FILES = 50

_MEMBER = re.compile(r"([a-z]+-[a-z0-9.-]{1,80})/([a-z]{1,20}\.(?:json|parquet|safetensors))")


def export_result(result: Result) -> bytes:
    files = result.report.exported(read_folder(result.folder))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, own in files.items():
            archive.writestr(zipfile.ZipInfo(f"{result.id}/{name}"), own)
    return content.getvalue()


def import_result(content: bytes, check: Callable[[Result], object] = lambda _: None) -> Result:
    """Add the result to the results, if it opens whole and passes `check`.

    It replaces only a damaged one.
    """
    name, files = _unpacked(content)
    with writing_to(cache_dir()), tempfile.TemporaryDirectory(dir=cache_dir()) as scratch:
        write_folder(Path(scratch, name), files)
        try:
            result = load_result(Path(scratch, name))
            with reading(result.folder):
                result.report.check()
                files = result.report.imported(files)
        except DamagedError as error:
            raise TomvizError(f"The result {name} is damaged. Export it again.") from error
        check(result)
    if folder := result_folders().get(name):
        with suppress(DamagedError):
            return _same(load_result(folder), files)
    shutil.rmtree(folder := cache_dir() / "results" / name, ignore_errors=True)
    write_folder(folder, files)
    return load_result(folder)


def _unpacked(content: bytes) -> tuple[str, dict[str, bytes]]:
    """The result's name and files. Anything else in the zip, such as a Mac's notes, is left."""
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


def _same(kept: Result, files: Mapping[str, bytes]) -> Result:
    data = {name: own for name, own in files.items() if name != MANIFEST}
    if not data.items() <= read_folder(kept.folder).items():
        raise TomvizError(f"Another result is already called {kept.id}, and was left as it is.")
    return kept
