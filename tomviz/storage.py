"""Where tomviz keeps its files, and the one way it writes them."""

import errno
import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from tomviz.errors import TomvizError

_PACKAGE = Path(__file__).parent
IN_CHECKOUT = not (_PACKAGE / "app.py").exists()  # a wheel has the app and its results inside

APP_ROOT = _PACKAGE.parent if IN_CHECKOUT else _PACKAGE
SHIPPED = APP_ROOT / "cache" / "shipped"

_TRIES_TO_MOVE = 100


class DiskFullError(TomvizError):
    """There is no room left where tomviz writes."""


def cache_dir() -> Path:
    """The working folder: results, unfinished jobs, corrections and cached activations."""
    default = APP_ROOT / "cache" if IN_CHECKOUT else platformdirs.user_data_path("tomviz")
    return Path(os.environ.get("TOMVIZ_CACHE") or default).expanduser().absolute()


def data_dir() -> Path:
    """The folder of downloaded datasets, with one subfolder for each."""
    return Path(os.environ.get("TOMVIZ_DATA") or cache_dir() / "data").expanduser().absolute()


def digest(*parts: object) -> str:
    """A stable hexadecimal name for JSON-serialisable content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Create `folder`, and turn a failed write under it into a message for the user."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError(
                f"The disk that holds {folder} is full. Finished work is kept: free some space "
                "(`tomviz cache --clear` removes cached activations and rounded weights) and try "
                "again."
            ) from error
        raise TomvizError(f"Can't write to {folder}: {error.strerror or error}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Write `path` whole or not at all, so that a kill or a full disk leaves the old file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    with writing_to(path.parent):
        try:
            draft.write_bytes(content)
            _move(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    """Windows refuses for as long as a page or a virus scanner has either one open."""
    for _ in range(_TRIES_TO_MOVE):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.02)
    source.replace(target)
