"""The skeleton of every long job: hold it, load the model, and find its result or compute it."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import Dtype, ModelSpec, Priority, Training
from tomviz.engine.supervisor import Worker
from tomviz.store.files import MANIFEST, Arrays, amend_manifest
from tomviz.store.jobs import Job, Resumable
from tomviz.store.progress import Meter, Progress, Watch
from tomviz.store.result import Result

Produced = TypeVar("Produced", bound=Result)


class Run:
    """What a job works with while it runs. Reporting progress is also where it can be cancelled."""

    folder: Path
    """Where the result goes, once `produce` has named it."""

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
        """The result in `folder`, which `compute` first saves there if no earlier run has."""
        self.folder = folder
        if not (folder / MANIFEST).exists():
            self.meter = Meter(self.report)  # so that its pace leaves out the preparations
            compute()
            amend_manifest(folder, request=self.job.request)
        return kind.load(folder)

    def piece(self, key: object, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """A table on the way to the result, which a resumed job doesn't compute again."""
        return self.job.piece((self.folder.name, key), compute)

    def arrays(self, key: object, compute: Callable[[], Arrays]) -> Arrays:
        """The same for arrays."""
        if (saved := self.job.saved((self.folder.name, key))) is not None:
            return saved
        self.job.save((self.folder.name, key), computed := compute())
        return computed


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


def run_through(
    run: Run,
    request: Callable[[range, bytes | None], Training],
    costs: Sequence[float],
    every: int = 25,
    name: str | None = None,
) -> tuple[dict[str, np.ndarray], tuple[float, ...]]:
    """The final weights, and the mean loss of each stretch of `every` steps.

    `request` makes the request for some steps from a state, and `costs` has each step's work.
    `name` is for weights other than the run's own result.
    """
    job, client, meter = run.job, run.client, run.meter
    name = name or run.folder.name
    key, kind = ("checkpoint", name), name.partition("-")[0]
    saved = job.saved(key) or {"state": np.zeros(0, np.uint8), "losses": np.zeros(0)}
    state, losses = saved["state"].tobytes(), saved["losses"].tolist()
    meter.advance(f"Training the {kind}")
    for stretch, start in enumerate(range(0, len(costs), every)):
        steps = range(start, min(start + every, len(costs)))
        is_saved = stretch < len(losses)
        if not is_saved:
            checkpoint = client.train(request(steps, state or None))
            state, losses = checkpoint.state, [*losses, float(np.mean(checkpoint.losses))]
            job.save(key, {"state": np.frombuffer(state, np.uint8), "losses": np.array(losses)})
        stage = f"Training the {kind}: step {steps.stop}, loss {losses[stretch]:.3f}"
        count = meter.skip if is_saved else meter.advance
        count(stage, sum(costs[step] for step in steps))
    return client.train(request(range(0), state)).weights, tuple(losses)
