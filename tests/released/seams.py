"""All that these tests know of tomviz's insides. After a rename, only this file should change."""

from contextlib import contextmanager

import pytest

from tomviz.data.downloads import Dataset
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.store import addresses
from tomviz.store.catalogue import find
from tomviz.store.result import Result
from tomviz.ui.hosting import Hosting


def accept_made_up_datasets(patch):
    """They have their publishers' forms, but not their checksums."""
    patch.setattr(Dataset, "is_intact", lambda _: True)


def address(page, choices):
    """Where the server sends a link."""
    return addresses.address(page, choices)


def host(patch, model):
    """Run the pages as `tomviz serve --model MODEL` would."""
    for name, value in Hosting(ModelSpec(model)).environment.items():
        patch.setenv(name, value)


def tables_of(name):
    """A result's tables as tomviz opens them, by the names of their files."""
    return {f"{table}.parquet": own for table, own in find(Result, name=name).frames.items()}


def directions_of(switch):
    return dict(find(Result, name=switch).directions)


def start_worker(model):
    """A context that keeps the loaded model's process running."""
    worker = Worker(ModelSpec(model))
    worker.wait()
    return worker


@contextmanager
def sharing(worker):
    """Whatever would start that model, or the default one, gets the running process."""
    start, close = Worker.__init__, Worker.close

    def join(self, spec, *settings, **named):
        if spec.name in (worker.spec.name, DEFAULT_MODEL):
            self.__dict__ = worker.__dict__
        else:
            start(self, spec, *settings, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Worker, "__init__", join)
        patch.setattr(Worker, "close", lambda self: self.spec == worker.spec or close(self))
        yield
