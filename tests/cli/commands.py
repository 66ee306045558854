"""Running the commands that need a model in this process."""

import sys
from contextlib import nullcontext
from importlib import import_module

from tomviz import cli


def starting_workers():
    """The modules of the commands that start a worker."""
    for module, _ in cli._COMMANDS.values():
        import_module(f"tomviz.cli.{module}")
    modules = (own for name, own in sys.modules.items() if name.startswith("tomviz.cli."))
    return [module for module in modules if hasattr(module, "Worker")]


def use_worker(worker, monkeypatch):
    """Commands get a worker that is already running, and leave the tests' priority alone."""
    for module in starting_workers():
        monkeypatch.setattr(module, "Worker", lambda *_, **__: nullcontext(worker))
    monkeypatch.setattr("os.nice", lambda _: 0, raising=False)
    return ("--model", worker.spec.name)


def assert_refused(tomviz, arguments, cause, monkeypatch):
    """With one message, before any model loads."""
    for module in starting_workers():
        monkeypatch.delattr(module, "Worker")
    status, out, err = tomviz(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
