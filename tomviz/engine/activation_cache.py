"""Activations on disk, named by their content. Losing an entry only costs computing it again."""

import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, digest, write_atomically

_FORMAT = 2
_DEFAULT_GIGABYTES = 4.0
_MOST_IN_MEMORY = 2**29

IN_MEMORY = "TOMVIZ_CACHE_IN_MEMORY"
"""With this in its environment, a worker writes no activations to disk."""


class ActivationCache:
    """A folder of checksummed entries, from which the least recently used go first."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._bytes = _size(folder)

    def get(self, key: object) -> bytes | None:
        if not self._max_bytes:
            return None
        path = self._path(key)
        try:
            stored = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        content = stored[4:]
        return content if content and stored[:4] == _checksum(content) else None

    def put(self, key: object, content: bytes) -> None:
        if len(content) > self._max_bytes:
            return
        # A full disk must not stop a live edit. Jobs report it when they save their own work.
        with suppress(TomvizError, OSError):
            write_atomically(self._path(key), _checksum(content) + content)
            self._bytes += 4 + len(content)
            if self._bytes > self._max_bytes:
                self._evict()

    def _path(self, key: object) -> Path:
        return self._folder / digest(_FORMAT, key)

    def _evict(self) -> None:
        entries = sorted(
            (p.stat().st_mtime_ns, p.stat().st_size, p) for p in self._folder.iterdir()
        )
        self._bytes = sum(size for _, size, _ in entries)
        for _, size, path in entries:
            if self._bytes <= 0.9 * self._max_bytes:
                break
            path.unlink(missing_ok=True)
            self._bytes -= size


class MemoryCache(ActivationCache):
    """It reads what the folder has, and keeps every new entry in memory alone."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        super().__init__(folder, max_bytes)
        self._kept = LRUCache[str, bytes](min(max_bytes, _MOST_IN_MEMORY), getsizeof=len)

    def get(self, key: object) -> bytes | None:
        return self._kept.get(digest(key)) or super().get(key)

    def put(self, key: object, content: bytes) -> None:
        if len(content) <= self._kept.maxsize:
            self._kept[digest(key)] = content


class Caches(NamedTuple):
    """Readings of one token are kept apart from whole contexts, which would crowd them out."""

    readings: ActivationCache
    contexts: ActivationCache


def open_caches() -> Caches:
    limit, folder = cache_limit(), cache_folder()
    kind = MemoryCache if os.environ.get(IN_MEMORY) else ActivationCache
    return Caches(
        kind(folder / "readings", limit // 4), kind(folder / "contexts", limit - limit // 4)
    )


def cache_folder() -> Path:
    return cache_dir() / "activations"


def cache_limit() -> int:
    """The most bytes that cached activations may take."""
    setting = os.environ.get("TOMVIZ_CACHE_GB") or _DEFAULT_GIGABYTES
    with suppress(ValueError, OverflowError):
        if (limit := int(float(setting) * 1e9)) >= 0:
            return limit
    raise TomvizError(f"TOMVIZ_CACHE_GB must be a number of gigabytes, not {setting!r}.")


def cache_size() -> int:
    return _size(cache_folder())


def rounded_folder() -> Path:
    """Where weights are kept once they are rounded. They don't count toward the limit."""
    return cache_dir() / "quantised"


def rounded_size() -> int:
    return _size(rounded_folder())


def clear_cache(keep_readings: bool) -> None:
    activations = cache_folder() / "contexts" if keep_readings else cache_folder()
    for folder in (activations, rounded_folder()):
        shutil.rmtree(folder, ignore_errors=True)


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # another worker may be evicting
            total += path.stat().st_size if path.is_file() else 0
    return total


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
