"""The real worker process, through its client."""

import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from tomviz.core.sites import EVERY, Site
from tomviz.engine import pool
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import (
    Branch,
    Decode,
    Generate,
    ModelSpec,
    Priority,
    Prompt,
    Question,
    Sampling,
)
from tomviz.engine.supervisor import LIVE_REQUESTS, Worker
from tomviz.errors import TomvizError

PROMPT = Prompt(tuple(range(10, 40)), (50, 60), ("", ""), "")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def process_of(worker):
    return psutil.Process(Client(worker).usage().pid)


@contextmanager
def suspended(worker):
    process = process_of(worker)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def test_a_full_queue_says_so_and_takes_requests_again_once_one_is_dropped(worker):
    with suspended(worker):
        queued = [worker.submit(Decode((5,))) for _ in range(LIVE_REQUESTS)]
        with pytest.raises(TomvizError, match="queue of 64 is full"):
            worker.submit(Decode((5,)))
        job = worker.submit(Decode((5,)), Priority.BACKGROUND)
        assert queued.pop().cancel()
        queued.append(worker.submit(Decode((5,))))
    assert {one.result()[0] for one in queued} == set(job.result())


def test_a_client_whose_pulse_fails_drops_its_generation(worker):
    def pulse():
        if next(beats):  # the first comes before the request is sent
            raise TomvizError("The tab was closed.")

    beats = itertools.count()
    endless = Generate((Branch(("A:",), 0),), Sampling(1, 1, 60, 999, forbidden="\n"))
    before = Client(worker).usage().passes
    with suspended(worker), pytest.raises(TomvizError, match="tab was closed"):
        Client(worker, pulse=pulse).generate(endless)
    Client(worker, Priority.BACKGROUND).usage()  # which waits for all live work to end
    stopped = Client(worker).usage().passes
    assert stopped - before < 20
    assert len(Client(worker).generate(endless)[0].tokens) == 60


def test_threads_get_what_each_would_alone(worker):
    client = Client(worker)

    def ask(seed):
        (prompt,) = client.encode([Question(f"Question {seed}?", ("It is full", "It is empty"))])
        deltas = np.random.default_rng(seed).normal(size=(2, 32))
        scores = client.score(prompt, np.array([1, 2]), deltas)
        lines = ("Two people talk.\n", f"A: I have {seed} jugs.\n", "B:")
        branches = (Branch(lines, seed), Branch(lines, seed, {1: deltas[0]}))
        replies = client.generate(Generate(branches, Sampling(1, 0.01, 6 + seed, 99)))
        return scores.after.answers.tolist(), replies

    with ThreadPoolExecutor(20) as threads:
        together = list(threads.map(ask, range(20)))
    assert together == [ask(seed) for seed in range(20)]


@pytest.mark.parametrize("plain", [False, True])
def test_edits_come_back_in_the_order_given(worker, plain):
    client, rng = Client(worker), np.random.default_rng(0)
    layers, deltas = rng.integers(4, size=20), rng.normal(size=(20, 32))
    together = client.score(PROMPT, layers, deltas, 2, plain)
    alone = [client.score(PROMPT, layers[[i]], deltas[[i]]).after.answers[0] for i in range(20)]
    np.testing.assert_allclose(together.after.answers, alone, atol=1e-4)


def test_a_bad_request_fails_alone(worker):
    client, process = Client(worker), process_of(worker)
    with pytest.raises(TomvizError, match="don't fit"):
        client.score(PROMPT, np.array([1]), np.ones((1, 5)))
    with pytest.raises(RuntimeError, match="The worker failed"):
        client.generate(Generate((Branch(("A:",), 0, {1: np.ones(5)}),), Sampling(1, 1, 1, 9)))
    assert client.capture([PROMPT])[0].residuals.shape == (4, 32)
    assert process_of(worker) == process


def test_a_killed_worker_is_restarted_and_asked_again(worker):
    uncached = Forward([Input(PROMPT.ids)], Site(EVERY), plain=True)
    first, (before,) = process_of(worker), Client(worker).forward(uncached)
    first.suspend()
    pending = worker.submit(uncached)
    first.kill()
    np.testing.assert_array_equal(pending.result()[0].activations, before.activations)
    assert pending.ask.deaths == 1
    assert process_of(worker) != first


def test_a_closed_worker_is_gone(tiny_folder):
    others = set(psutil.Process().children())
    with Worker(ModelSpec(tiny_folder())) as worker:
        (process,) = set(psutil.Process().children()) - others
    assert not process.is_running()
    with pytest.raises(TomvizError, match="was unloaded"):
        Client(worker).decode([1])


def test_a_stock_models_worker_never_imports_pandas(tiny_folder):
    script = (
        "import sys, tomviz.engine.scheduler\n"
        "from tomviz.engine.huggingface.loader import ModelSpec, load\n"
        f"load(ModelSpec({tiny_folder()!r}))\n"
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_no_worker_outlives_a_killed_parent_which_never_imports_torch(tiny_folder):
    script = (
        "import sys, tomviz.cli, tomviz.ui.jobs, tomviz.ui.results.layers, tomviz.ui.story.flip\n"
        "from tomviz.engine.supervisor import Worker, ModelSpec\n"
        f"Worker(ModelSpec({tiny_folder()!r}))\n"
        "print('torch' in sys.modules, flush=True)\n"
        "input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        imported_torch = parent.stdout.readline().strip()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    assert imported_torch == b"False"
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_the_pool_closes_the_oldest_worker_unless_a_job_holds_it(monkeypatch):
    closed = []

    class Idle:
        status = None

        def __init__(self, spec, ray):
            self.close = lambda: closed.append(spec.name)

    monkeypatch.setattr(pool, "Worker", Idle)
    workers = pool.Pool()
    with workers.holding(ModelSpec("us/held")) as held:
        for name in ("us/a", "us/b", "us/c"):
            workers.get(ModelSpec(name))
        assert closed == ["us/a", "us/b"]
        assert workers.peek(ModelSpec("us/held")) is held
    workers.get(ModelSpec("us/d"))
    assert closed == ["us/a", "us/b", "us/held"]
