"""The skeleton of every long job: hold it, load the model, and find its artifact or compute it."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import Dtype, ModelSpec, Priority
from tomviz.engine.supervisor import Worker
from tomviz.store.files import MANIFEST, amend_manifest
from tomviz.store.jobs import Job, Resumable
from tomviz.store.progress import Meter, Progress, Watch
from tomviz.store.result import Result

Produced = TypeVar("Produced", bound=Result)


class Run:
    """What a job works with while it runs. Reporting progress is also where it can be cancelled."""

    folder: Path
    """Where the artifact goes, once `produce` has named it."""

    def __init__(self, job: Job, report: Watch, worker: Worker | None) -> None:
        self.job, self.report, self.worker = job, report, worker
        self.meter = Meter(report)
        self._client = worker and Client(worker, Priority.BACKGROUND, job.stop_if_cancelled)

    @property
    def client(self) -> Client:
        assert self._client, "this job was started without a model"
        return self._client

    @property
    def model(self) -> ModelInfo:
        return self.client.ready.model

    def produce(
        self, kind: type[Produced], folder: Path, compute: Callable[[], object]
    ) -> Produced:
        """The artifact in `folder`, which `compute` first saves there if no earlier run has."""
        self.folder = folder
        if not (folder / MANIFEST).exists():
            self.meter = Meter(self.report)  # so that its pace leaves out the preparations
            compute()
            amend_manifest(folder, request=self.job.request)
        return kind.load(folder)

    def piece(self, key: object, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """A table on the way to the artifact, which a resumed job doesn't compute again."""
        return self.job.piece((self.folder.name, key), compute)


@contextmanager
def running(request: Resumable, worker: Worker | None, watch: Watch | None = None) -> Iterator[Run]:
    """Start or resume the request's job, once any model has loaded."""
    with request.job.running(watch) as report:
        if worker:
            worker.wait(lambda loading: report(Progress(loading.message)))
        yield Run(request.job, report, worker)


def flags(model: ModelSpec | None, **others: object) -> list[str]:
    """Those that are None are left out."""
    dtype = model.dtype if model and model.dtype != Dtype.FLOAT32 else None
    named = (
        {"model": model.stock.name, "adapter": model.peft_folder or model.adapter} if model else {}
    )
    options = {**named, "dtype": dtype, **others}
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", _spelled(value))]


def command_of(request: Any, *words: str) -> str:
    """`tomviz WORDS`, with the request's model and each field that isn't at its default."""
    defaults = {own.name: own.default for own in fields(request) if own.default is not MISSING}
    asked = {name: own for name, own in vars(request).items() if own != defaults.get(name, own)}
    return shlex.join(["tomviz", *words, *flags(request.model, **asked)])


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_spelled, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
