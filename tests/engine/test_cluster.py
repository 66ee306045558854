"""A real Ray cluster of two nodes on 127.0.0.1, each with a working cache of its own."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from tests.engine.test_worker import wait_until
from tomviz.belief.study.result import Study
from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.engine import cluster, relay
from tomviz.engine.protocol import GetUsage
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.store.catalogue import find

pytestmark = pytest.mark.slow

LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to the loopback
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "GRPC_ENABLE_FORK_SUPPORT": "0",  # see ray-project/ray#63202
    "RAY_CLIENT_SERVER_CHECK_CHANNEL_TIMEOUT_S": "120",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_initial_delay_ms": "0",
}
# `ray start` adds a node only off the loopback, so the second is started as Ray's own tests do.
JOIN = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

sizes = {"num_cpus": 1, "object_store_memory": 10**8, "min_worker_port": 0, "max_worker_port": 0}
Node(RayParams(gcs_address=sys.argv[1], node_ip_address="127.0.0.1", **sizes), head=False)
print("runtime started")
signal.pause()
"""


def free_ports(count):
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Node:
    def __init__(self, folder, *command):
        # Without this file, Ray asks cloud providers where it is, even with statistics off.
        (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        places = {"HOME": str(folder), "TOMVIZ_CACHE": str(folder / "cache")}
        self.cache, self._log = folder / "cache", folder / "log"
        with self._log.open("w") as log:
            self._process = psutil.Popen(
                command,
                env={**os.environ, **LOCAL, **places, "PYTHONUNBUFFERED": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def wait(self):
        wait_until(lambda: "runtime started" in self._log.read_text() or self._process.poll(), 120)
        assert self._process.poll() is None, self._log.read_text()

    @property
    def family(self):
        return [self._process, *self._process.children(recursive=True)]

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in self.family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._process.wait()


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    port, client_port = free_ports(2)
    address = f"127.0.0.1:{port}"
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in LOCAL.items():
            patch.setenv(name, value)
        head = Node(
            tmp_path_factory.mktemp("head"),
            *(Path(sys.executable).with_name("ray"), "start", "--block", "--head"),
            *("--node-ip-address=127.0.0.1", "--num-cpus=1", "--object-store-memory=100000000"),
            *(f"--port={port}", f"--ray-client-server-port={client_port}"),
            *("--include-dashboard=false", "--disable-usage-stats"),
        )
        stack.callback(head.kill)
        head.wait()
        other = Node(tmp_path_factory.mktemp("other"), sys.executable, "-c", JOIN, address)
        stack.callback(other.kill)
        other.wait()
        stack.callback(cluster.connect(address).shutdown)
        afar = f"ray://127.0.0.1:{client_port}"
        yield SimpleNamespace(address=address, afar=afar, head=head, other=other)


def pids(worker):
    """Of the processes that answer when many are asked at once."""
    return {one.result().pid for one in [worker.submit(GetUsage()) for _ in range(16)]}


def assert_same_study(study, local):
    for table in ("stories", "fits", "edits"):
        pd.testing.assert_frame_equal(getattr(study, table), getattr(local, table), atol=1e-3)


def test_the_cluster_listens_on_the_loopback_alone(nodes):
    sockets = [s for own in nodes.head.family + nodes.other.family for s in own.net_connections()]
    listening = {own.laddr.ip for own in sockets if own.status == psutil.CONN_LISTEN}
    assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}


def test_a_command_drives_the_cluster_from_outside_it(nodes, tiny_study, tmp_path):
    options = ["--limit=40", "--readout=completion", f"--model={tiny_study.manifest.model.name}"]
    command = [sys.executable, "-m", "tomviz", "study", "builtin", *options, "--json"]
    done = subprocess.run([*command, f"--ray={nodes.afar}"], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout)
    assert_same_study(find(Study, name=tiny_study.id), tiny_study)
    assert not (tmp_path / "cache" / "activations").exists()


def test_a_node_with_other_code_is_refused(nodes, worker, monkeypatch):
    monkeypatch.setattr(relay, "fingerprint", lambda: "another version")
    with Worker(worker.spec, ray=nodes.address) as far, pytest.raises(TomvizError, match="version"):
        far.wait()


def test_an_evaluation_spreads_with_its_adapters(nodes, trained):
    request = EvalRequest("steering", trained.worker.spec, limit=12)
    local = evaluate(request, trained.worker)
    shutil.rmtree(local.folder)
    with Worker(request.model, ray=nodes.address) as far:
        wait_until(lambda: len(pids(far)) == 2, 120)
        spread = evaluate(request, far)
    pd.testing.assert_frame_equal(spread.replies, local.replies, atol=1e-3)
    for node in (nodes.head, nodes.other):
        (copy,) = (node.cache / "relayed").iterdir()
        assert copy.read_bytes() == trained.agent.weights.read_bytes()


def test_a_study_is_the_same_when_a_worker_and_then_a_node_are_killed(nodes, worker, tiny_study):
    request = StudyRequest("builtin", worker.spec, limit=40, readout="completion")
    with Worker(worker.spec, ray=nodes.address) as far:
        wait_until(lambda: len(pids(far)) == 2, 120)
        (on_head,) = (process for process in nodes.head.family if process.pid in pids(far))
        accidents = {"Editing story 3 ": on_head.kill, "Editing story 9 ": nodes.other.kill}

        def watch(progress):
            for stage in [stage for stage in accidents if progress.stage.startswith(stage)]:
                accidents.pop(stage)()

        study = run_study(request, far, watch)
        assert not accidents
        (survivor,) = pids(far)
    assert survivor != on_head.pid
    assert_same_study(study, tiny_study)
    wait_until(
        lambda: not psutil.pid_exists(survivor) or psutil.Process(survivor).status() == "zombie"
    )


@pytest.mark.parametrize("address", ["nowhere", "127.0.0.1:{}", "ray://127.0.0.1:{}", "ray://:x"])
def test_an_address_with_no_cluster_is_refused(address, tomviz):
    status, _, errors = tomviz("study", "builtin", "--ray", address.format(*free_ports(1)))
    assert status == 2
    assert "Can't join a Ray cluster" in errors


@pytest.mark.parametrize(("each", "gpus"), [("", [8, 2]), ("2", [2] * 5), ("4", [4, 4])])
def test_where_there_are_gpus_the_copies_go_there_alone(each, gpus, monkeypatch):
    nodes = [
        {"NodeID": str(count), "Alive": count != 16, "Resources": {"CPU": 16, "GPU": count}}
        for count in (0, 8, 2, 16)
    ]
    monkeypatch.setattr(cluster, "connect", lambda _: SimpleNamespace(nodes=lambda: nodes))
    monkeypatch.setenv("TOMVIZ_RAY_GPUS", each)
    assert [place.args[2] for place in cluster.places("", {})] == gpus
