"""A long job's state on disk: what it was asked, how far it is, and its finished pieces.

Any process can watch or cancel a job through these files, and a killed one resumes from them.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import safetensors.numpy
from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from safetensors import SafetensorError

from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, checksum_of, digest, write_atomically, writing_to
from tomviz.store.files import array_bytes, table_bytes
from tomviz.store.progress import Progress, Watch

_FORMAT = 1


class CancelledError(TomvizError):
    """The user stopped the job."""


class HopelessError(TomvizError):
    """The job can never finish as it was asked, so there is nothing to resume."""


@dataclass(frozen=True)
class Job:
    """The folder of one request. It exists from the first start until the job is finished."""

    kind: str
    request: Mapping[str, Any]

    @property
    def id(self) -> str:
        return f"{self.kind}-{digest(_FORMAT, self.request)[:12]}"

    @classmethod
    def unfinished(cls) -> list["Job"]:
        jobs = []
        for path in sorted((cache_dir() / "jobs").glob("*/request.json")):
            with suppress(OSError, ValueError, KeyError, TypeError):
                kind = path.parent.name.partition("-")[0]
                job = cls(kind, json.loads(path.read_bytes())["request"])
                if job.id == path.parent.name:
                    jobs.append(job)
        return jobs

    @property
    def is_running(self) -> bool:
        try:
            with self._lock(timeout=0):
                return False
        except OSError as error:  # where no lock can be made, no job can be holding one
            return isinstance(error, Timeout)

    @property
    def progress(self) -> Progress:
        try:
            return Progress(**json.loads((self._folder / "progress.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return Progress("Starting")

    def cancel(self) -> None:
        with writing_to(self._folder):
            (self._folder / "cancel").touch()

    def stop_if_cancelled(self) -> None:
        if (self._folder / "cancel").exists():
            raise CancelledError("Cancelled. Start it again to go on from where it stopped.")

    def discard(self) -> None:
        """Delete the job's saved work, unless it is running."""
        if not self.is_running:
            self._delete()

    @contextmanager
    def running(self, watch: Watch | None = None) -> Iterator[Watch]:
        """Hold the job, whose folder stays behind for as long as it could be resumed.

        Yields the function that records progress, which is also where a cancelled job stops.
        """

        def report(progress: Progress) -> None:
            self.stop_if_cancelled()
            self._write("progress.json", asdict(progress))
            if watch:
                watch(progress)

        lock = self._lock(timeout=2)  # a watcher holds it for an instant
        with writing_to(self._folder), suppress(Timeout):
            lock.acquire()
        if not lock.is_locked:
            raise TomvizError("The same job is already running. Wait for it, or cancel it.")
        resumed = (self._folder / "request.json").exists()
        try:
            (self._folder / "cancel").unlink(missing_ok=True)
            self._write("request.json", {"format": _FORMAT, "request": self.request})
            yield report
            self._delete()
        except TomvizError as error:
            is_begun = resumed or self.progress.fraction or isinstance(error, CancelledError)
            if isinstance(error, HopelessError) or not is_begun:
                self._delete()
            raise
        finally:
            lock.release()

    def piece(self, key: object, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The table saved under `key`, computed first if it is missing or damaged."""
        if path := self._saved_file(key):
            with suppress(OSError, ValueError):
                return pd.read_parquet(path)
        table = compute()
        self._save_file(key, table_bytes(table))
        return table

    def save(self, key: object, arrays: Mapping[str, np.ndarray]) -> Path:
        """Returns their safetensors file, which lasts as long as the job."""
        return self._save_file(key, array_bytes(arrays))

    def saved(self, key: object) -> dict[str, np.ndarray] | None:
        """The arrays saved under `key`, unless they are missing or damaged."""
        if path := self._saved_file(key):
            with suppress(OSError, SafetensorError):
                return safetensors.numpy.load_file(path)
        return None

    def _save_file(self, key: object, content: bytes) -> Path:
        """A piece is named by its checksum, so that one atomic write saves both."""
        path = self._folder / "checked" / digest(key) / hashlib.sha256(content).hexdigest()
        write_atomically(path, content)
        for earlier in set(path.parent.iterdir()) - {path}:
            earlier.unlink()
        return path

    def _saved_file(self, key: object) -> Path | None:
        with suppress(OSError):
            paths = (self._folder / "checked" / digest(key)).iterdir()
            return next((path for path in paths if path.name == checksum_of(path)), None)
        return None

    @property
    def _folder(self) -> Path:
        return cache_dir() / "jobs" / self.id

    def _delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _lock(self, timeout: float) -> FileLock:
        return FileLock(self._folder.with_suffix(".lock"), timeout=timeout)

    def _write(self, name: str, content: object) -> None:
        write_atomically(self._folder / name, json.dumps(content).encode())


class Resumable:
    """A base for dataclasses that say what a long job is asked to do."""

    kind: ClassVar[str]

    @property
    def job(self) -> Job:
        """A stopped one keeps its folder, though another release may have spelled its request."""
        new = Job(self.kind, TypeAdapter(type(self)).dump_python(self, mode="json"))
        return next((job for job, request in self._stopped() if request == self), new)

    @classmethod
    def unfinished(cls) -> list[Self]:
        return [request for _, request in cls._stopped()]

    @classmethod
    def _stopped(cls) -> Iterator[tuple[Job, Self]]:
        for job in Job.unfinished():
            if job.kind == cls.kind:
                with suppress(ValueError, TomvizError):  # today's rules would refuse it
                    yield job, TypeAdapter(cls).validate_python(job.request)
