"""The skeleton of every long job: hold it, load the model, and find its artifact or compute it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import pandas as pd

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.files import MANIFEST
from tomviz.artifacts.jobs import Job, Resumable
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter, Progress, Watch
from tomviz.backends.protocol import Priority
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker

Produced = TypeVar("Produced", bound=Artifact)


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
