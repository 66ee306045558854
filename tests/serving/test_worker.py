"""The real worker process, through its client."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tomviz.errors import TomvizError
from tomviz.serving import pool
from tomviz.serving.client import Client
from tomviz.serving.protocol import Decode, ModelSpec, Priority, Prompt, Question
from tomviz.serving.supervisor import Worker

PROMPT = Prompt(tuple(range(10, 40)), (50, 60), ("", ""), "")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def test_live_requests_overtake_background_ones_and_cancelled_ones_never_run(worker):
    process, finished = psutil.Process(worker.pid), []

    def submit(name, priority):
        future = worker.submit(Decode((5,)), priority)
        future.add_done_callback(lambda f: f.cancelled() or finished.append(name))
        return future

    process.suspend()
    try:
        wait_until(submit("in flight", Priority.BACKGROUND).running)
        submit("batch", Priority.BACKGROUND)
        assert submit("stale", Priority.LIVE).cancel()
        submit("slider", Priority.LIVE)
    finally:
        process.resume()
    wait_until(lambda: "batch" in finished)
    assert finished == ["in flight", "slider", "batch"]


def test_threads_get_what_each_would_alone(worker):
    client = Client(worker)

    def ask(seed):
        (prompt,) = client.encode([Question(f"Question {seed}?", ("It is full", "It is empty"))])
        deltas = np.random.default_rng(seed).normal(size=(2, 32))
        return client.score(prompt, np.array([1, 2]), deltas).after.answers

    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(ask, range(16)))
    np.testing.assert_array_equal(together, [ask(seed) for seed in range(16)])


@pytest.mark.parametrize(("plain", "n_batches"), [(False, 1), (True, 3)])
def test_edits_come_back_in_the_order_given_however_they_are_batched(worker, plain, n_batches):
    client, rng, batches = Client(worker), np.random.default_rng(0), []
    layers, deltas = rng.integers(4, size=20), rng.normal(size=(20, 32))
    together = client.score(PROMPT, layers, deltas, 2, plain, lambda: batches.append(1))
    alone = [client.score(PROMPT, layers[[i]], deltas[[i]]).after.answers[0] for i in range(20)]
    np.testing.assert_allclose(together.after.answers, alone, atol=1e-4)
    assert len(batches) == n_batches


def test_a_bad_request_fails_alone(worker):
    client, pid = Client(worker), worker.pid
    with pytest.raises(RuntimeError, match="The worker failed"):
        client.score(PROMPT, np.array([1]), np.ones((1, 5)))
    assert client.capture([PROMPT])[0].residuals.shape == (4, 32)
    assert worker.pid == pid


def test_a_killed_worker_is_restarted_and_a_closed_one_is_gone(tiny_folder):
    with Worker(ModelSpec(tiny_folder()), cached=False) as worker:
        client, first = Client(worker), worker.pid
        before = client.capture([PROMPT])[0].residuals
        psutil.Process(first).kill()
        np.testing.assert_array_equal(client.capture([PROMPT])[0].residuals, before)
        assert worker.pid != first
    assert not psutil.pid_exists(worker.pid)
    with pytest.raises(TomvizError, match="was unloaded"):
        client.decode([1])


def test_no_worker_outlives_a_killed_parent_which_never_imports_torch(tiny_folder):
    script = (
        "import sys, tomviz.cli, tomviz.ui.jobs, tomviz.ui.layers, tomviz.ui.tune\n"
        "from tomviz.serving.supervisor import Worker, ModelSpec\n"
        f"print(Worker(ModelSpec({tiny_folder()!r})).pid, 'torch' in sys.modules, flush=True)\n"
        "input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        pid, imported_torch = parent.stdout.readline().split()
        child = psutil.Process(int(pid))
        parent.kill()
    assert imported_torch == b"False"
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_the_pool_closes_the_oldest_worker_unless_a_job_holds_it(monkeypatch):
    closed = []

    class Idle:
        status = None

        def __init__(self, spec):
            self.close = lambda: closed.append(spec.name)

    monkeypatch.setattr(pool, "Worker", Idle)
    workers = pool.Pool(size=2)
    with workers.holding(ModelSpec("us/held")) as held:
        for name in ("us/a", "us/b", "us/c"):
            workers.get(ModelSpec(name))
        assert closed == ["us/a", "us/b"]
        assert workers.peek(ModelSpec("us/held")) is held
    workers.get(ModelSpec("us/d"))
    assert closed == ["us/a", "us/b", "us/held"]
