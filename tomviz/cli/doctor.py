"""The command that says what this machine and a model can do."""

from contextlib import suppress

from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.doctor import checks_of
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.progress import Progress


def doctor(
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """Say what this machine and a model can and can't do, and why."""
    with Worker(ModelSpec(model, dtype)) as worker:
        with showing_progress() as watch, suppress(TomvizError):  # a check gives the cause
            worker.wait(lambda loading: watch(Progress(loading.message, loading.fraction or 0)))
        checks = checks_of(worker)
    emit(json, checks, (f"{'ok' if c.ok else '--'}  {c.topic}: {c.finding}" for c in checks))
