"""Shared fixtures. Every test gets an empty working cache, and none reaches a user's service."""

import errno
import json
import os
import shutil
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import settings

from tests import made_up, scripted_ears
from tests.cli.commands import use_worker
from tomviz import cli
from tomviz.belief.rewrite import learned
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.belief.switch.run import SwitchRequest, run_switch
from tomviz.cli import main
from tomviz.concepts import trials
from tomviz.data import downloads
from tomviz.data.downloads import missing_datasets
from tomviz.engine.client import Client
from tomviz.engine.hub import fetch
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.judge.turns import LABELS
from tomviz.evaluation.methods import prompts
from tomviz.evaluation.task import benchmarks
from tomviz.negotiation.agent import sequels, voice
from tomviz.negotiation.agent.consent import has_other_terms, is_consent
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.builtin import load_hints
from tomviz.negotiation.latentqa.aims import aims_for
from tomviz.negotiation.parts import run as training
from tomviz.negotiation.parts.run import Trainable, TrainRequest, train
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.teaching.run import NegotiatorRequest, train_negotiator
from tomviz.registry import Registry, load_plugins
from tomviz.storage import cache_dir, data_dir
from tomviz.ui.hosting import Hosting

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

DATASETS = data_dir()


def pytest_collection_modifyitems(items):
    """Files with slow tests start first, so that neither process is left to finish one alone."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("TOMVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TOMVIZ_DATA", str(tmp_path / "data"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def scripted_hearing(request, monkeypatch):
    """A random model can't label a turn, and no quick test may borrow the default model's ears."""
    if not (request.node.get_closest_marker("slow") or "real_ears" in request.fixturenames):
        monkeypatch.setattr(Ears, "of", scripted_ears.of)
        monkeypatch.setattr(Ears, "labels", scripted_ears.labels)
        for check in (has_other_terms, is_consent):
            name = f"tomviz.negotiation.agent.hearing.{check.__name__}"
            monkeypatch.setattr(name, scripted_ears.without_confidence(check))


@pytest.fixture(autouse=True)
def short_trials(request, monkeypatch):
    """Fitting a concept takes over a hundred replies, which a random model never ends."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(trials, "_TOKENS", 4)
        monkeypatch.setattr(trials, "_RATED_TOKENS", 4)


@pytest.fixture
def real_ears():
    """Asking for this leaves Ears as it is."""


def require(what, present, reason):
    """Skip without `what`, unless TOMVIZ_REQUIRE lists it, as it does in CI."""
    if not present:
        required = what in os.environ.get("TOMVIZ_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)(reason)


@pytest.fixture
def real_datasets(isolated, monkeypatch):
    """Point TOMVIZ_DATA at the published datasets."""
    monkeypatch.setenv("TOMVIZ_DATA", str(DATASETS))
    missing = missing_datasets(on_request=True)
    require("data", not missing, f"Not downloaded: run `tomviz data` for {', '.join(missing)}")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """Returns the folder of a tiny random model of the named family."""
    from tests import tiny

    return cache(lambda family="llama": tiny.save(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def worker(tiny_folder, tmp_path_factory):
    """One real worker process on the tiny Llama, since starting one takes seconds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("worker")))
        running = Worker(ModelSpec(tiny_folder()))
    with running:
        running.wait()
        yield running


@pytest.fixture(scope="session")
def tiny_study(worker, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("study")))
        request = StudyRequest("builtin", worker.spec, limit=40, readout="completion")
        return run_study(request, worker)


@pytest.fixture(scope="session")
def tiny_switch(worker, tmp_path_factory):
    """Learned from four pairs of stories, and tested on four timelines."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("switch")))
        return run_switch(SwitchRequest("timelines", worker.spec, limit=4, learn=4), worker)


@pytest.fixture(scope="session")
def camp(tiny_folder, tmp_path_factory):
    """A tiny model's worker and all its parts, trained on the made-up datasets."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("camp")))
        patch.setattr(corpus, "load_dialogues", made_up.load_dialogues)
        running = Worker(ModelSpec(tiny_folder("llama-long")))
        requests = [
            TrainRequest(p, running.spec)
            for p in (Trainable.PROBES, Trainable.PRICES, Trainable.AGENT)
        ]
        requests += [TrainRequest(Trainable.DECODER, running.spec, steps=30)]
        requests += [
            TrainRequest(Trainable.ADAPTER, running.spec, steps=3, aim=aims_for(CAMPSITE)[a])
            for a in LABELS
        ]
        parts = {request.name: train(request, running) for request in requests}
        parts["negotiator"] = train_negotiator(NegotiatorRequest(running.spec, 2, 2), running)
    with running:
        yield SimpleNamespace(worker=running, client=Client(running), parts=parts, **parts)


@pytest.fixture
def made_up_datasets(monkeypatch):
    monkeypatch.setattr(corpus, "load_dialogues", made_up.load_dialogues)


@pytest.fixture
def short_replies(monkeypatch):
    """A random model never ends its line, and would use every token that it is allowed.

    In a game it does so three times over, and the plain draft then stands in.
    """
    monkeypatch.setattr(voice, "SAMPLING", replace(voice.SAMPLING, max_tokens=3))
    monkeypatch.setattr(sequels, "SAMPLING", replace(sequels.SAMPLING, max_tokens=12))


@pytest.fixture
def trained(camp, made_up_datasets, short_replies):
    """The same, with the probes, the agent and the negotiator among this test's results."""
    install(camp.reader, camp.prices, camp.agent, camp.negotiator)
    return camp


@pytest.fixture
def decoded(camp, made_up_datasets, short_replies, monkeypatch):
    """With every part, and letter counts in place of sentence embeddings."""
    install(*camp.parts.values())
    monkeypatch.setattr(Client, "embed", lambda _, __, texts: made_up.embed(texts))
    return camp


@pytest.fixture
def made_up_fantom(monkeypatch):
    """A sample of it, with short answers, letter counts for embeddings, and few hints to fit."""
    monkeypatch.setattr(training, "load_hints", lambda split: load_hints(split)[::30])
    monkeypatch.setattr(Client, "embed", lambda _, __, texts: made_up.embed(texts))
    folder = downloads.DATASETS["fantom"].folder
    folder.mkdir(parents=True)
    (folder / "fantom_sample.json").write_text(json.dumps(made_up.SETS))
    for task in benchmarks().values():
        monkeypatch.setattr(type(task), "answer_tokens", 4)
    monkeypatch.setattr(prompts, "_REASONING_TOKENS", 2)


@pytest.fixture
def examined(decoded, made_up_fantom):
    """With every part and both benchmarks."""
    return decoded


def host(monkeypatch, *settings, **named):
    """Run pages as `tomviz serve` would with those settings."""
    for name, value in Hosting(*settings, **named).environment.items():
        monkeypatch.setenv(name, value)


def answered(monkeypatch, call):
    """The requests that a method of Client sees through to their end from now on."""
    requests, original = [], getattr(Client, call)

    def record(client, request, *rest):
        reply = original(client, request, *rest)
        requests.append(request)
        return reply

    monkeypatch.setattr(Client, call, record)
    return requests


def steps_of(taught):
    return [step for request in taught for step in request.steps]


def install(*results):
    for result in results:
        shutil.copytree(result.folder, cache_dir() / "results" / result.id)


@pytest.fixture
def tomviz(monkeypatch, capsys):
    """Run a command in this process, and return its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tomviz", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def model(camp, monkeypatch):
    """The option that gives a command the tiny model, whose worker is already running."""
    return use_worker(camp.worker, monkeypatch)


@pytest.fixture
def plugin(monkeypatch):
    """Load files of tests/plugins as a user's would be, for one test. Returns the last module."""
    for module in iter_modules(cli.__path__):  # or their help would keep the plugin's names
        import_module(f"{cli.__name__}.{module.name}")
    kept = []
    add = Registry.add

    def remembered(registry, entry):
        if sys._getframe(1).f_globals["__name__"].startswith("tomviz_plugin"):
            kept.append((registry, registry._name_of(entry)))
        return add(registry, entry)

    def load(*names):
        files = (str(Path(__file__).parent / "plugins" / f"{name}.py") for name in names)
        monkeypatch.setenv("TOMVIZ_PLUGINS", os.pathsep.join(files))
        load_plugins()
        return next(own for name, own in sys.modules.items() if name.endswith(os.sep + names[-1]))

    monkeypatch.setattr(Registry, "add", remembered)
    yield load
    for registry, name in kept:
        del registry._entries[name]
    for name in [name for name in sys.modules if name.startswith("tomviz_plugin")]:
        del sys.modules[name]


def real_model(name):
    """The folder of a published model, downloaded if need be."""
    try:
        return str(fetch(name, lambda _: None)[0])
    except TomvizError as error:
        return require("models", False, str(error))


@pytest.fixture(scope="session", autouse=True)
def real_rewriter():
    """Whichever test rewrites a story of its own gets the encoder as `real_model` gives one."""
    start, fetched = learned._TAGGERS.get, cache(real_model)

    def get(spec, retry):
        fetched(spec.name)
        return start(spec, retry)

    with mock.patch.object(learned._TAGGERS, "get", get):
        yield


@pytest.fixture
def full_disk():
    """A context in which each write gets half way and then runs out of room."""
    write_bytes = Path.write_bytes

    def write_half(path, content):
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: mock.patch.object(Path, "write_bytes", write_half)
