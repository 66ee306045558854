"""Results go to standard output, and progress to standard error."""

import io
import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.store.progress import Progress, Watch

_LOG_EVERY_SECONDS = 15


def emit(as_json: bool, value: object, lines: Iterable[str]) -> None:
    text = json.dumps(to_jsonable_python(value), indent=2) if as_json else "\n".join(lines)
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise  # whoever was reading has had enough, and Typer ends quietly
    except OSError as error:
        sys.stdout = io.StringIO()  # or Python would try the same write again as it exits
        raise TomvizError(f"Can't write the output: {error.strerror or error}.") from error


@contextmanager
def started(spec: ModelSpec, ray: str | None = None, cached: bool = True) -> Iterator[Worker]:
    """A model for the length of a command, showing its progress as it loads."""
    with Worker(spec, cached, ray) as worker:
        with showing_progress() as watch:
            worker.wait(lambda loading: watch(Progress(loading.message, loading.fraction or 0)))
        yield worker


@contextmanager
def loaded(spec: ModelSpec, ray: str | None = None) -> Iterator[Client]:
    with started(spec, ray) as worker:
        yield Client(worker)


@contextmanager
def showing_progress() -> Iterator[Watch]:
    """A bar in a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
        )
        with Bar(*columns, console=console, transient=True) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda p: bar.update(task, completed=p.fraction, description=str(p))
        return
    logged = time.monotonic()

    def log(progress: Progress) -> None:
        nonlocal logged
        if time.monotonic() - logged >= _LOG_EVERY_SECONDS:
            logged = time.monotonic()
            print(f"{progress.fraction:4.0%} {progress}", file=sys.stderr)

    yield log
