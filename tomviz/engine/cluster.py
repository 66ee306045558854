"""Worker processes on the nodes of a Ray cluster, each behind an actor that relays its messages."""

import io
import logging
import os
import pickle
import socket
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tomviz.engine import relay
from tomviz.engine.link import BrokenLinkError, Link
from tomviz.engine.protocol import Loading
from tomviz.errors import TomvizError
from tomviz.extras import require_extra

_CONNECT_SECONDS = 5


@cache
def connect(address: str) -> Any:
    """The `ray` module, joined to that cluster."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    require_extra("ray", "ray")
    import ray

    try:
        # Ray itself would go on trying for many minutes.
        place = urlsplit(address if "//" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError("it needs a host and a port")
        socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise TomvizError(
            f"Can't join a Ray cluster at {address!r}: {error}. Give HOST:6379 on one of its "
            "nodes, or ray://HOST:10001 from another machine."
        ) from error
    return ray


def places(address: str, settings: Mapping[str, str]) -> list[Callable[[], Link]]:
    """One for each node, or where any node has GPUs, for each `TOMVIZ_RAY_GPUS` of them."""
    ray, wanted = connect(address), os.environ.get("TOMVIZ_RAY_GPUS") or "0"
    if not wanted.isdecimal():
        raise TomvizError(f"TOMVIZ_RAY_GPUS must be a number of GPUs, not {wanted!r}.")
    nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    any_gpus = any(own.get("GPU") for own in nodes.values())
    found: list[Callable[[], Link]] = []
    for node, own in nodes.items():
        gpus = int(wanted) or int(own.get("GPU", 0))
        copies = int(own.get("GPU", 0)) // gpus if gpus else int(not any_gpus and "CPU" in own)
        threads = {"OMP_NUM_THREADS": str(max(int(own.get("CPU", 1)) // max(copies, 1), 1))}
        found += [partial(_Remote, ray, node, gpus, {**threads, **settings})] * copies
    if not found:
        raise TomvizError(
            f"No node at {address} has {f'{wanted} GPUs' if int(wanted) else 'CPUs'}."
        )
    return found


class _Remote:
    """A Link to the worker process that an actor starts on that node."""

    def __init__(self, ray: Any, node: str, gpus: int, settings: Mapping[str, str]) -> None:
        self._ray = ray
        self._sent: dict[Path, str] = {}
        self._inbox: deque[object] = deque([Loading("Waiting for the cluster")])
        self._is_checked = False
        there = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        options = {"num_gpus": gpus, "max_concurrency": 2, "scheduling_strategy": there}
        self._actor = ray.remote(relay.Relay).options(num_cpus=0, **options).remote(settings)

    def send(self, message: object) -> None:
        content = io.BytesIO()
        pickler = relay.Packer(content, self._sent)
        pickler.dump(message)
        with self._breaking():
            self._ray.get(self._actor.send.remote(content.getvalue()))
        self._sent = pickler.names

    def receive(self) -> Any:
        if not (self._inbox or self._is_checked):
            self._is_checked = True
            self._check()
        if not self._inbox:
            with self._breaking():
                self._inbox.extend(pickle.loads(self._ray.get(self._actor.receive.remote())))
        return self._inbox.popleft()

    def close(self) -> None:
        with suppress(BrokenLinkError), self._breaking():
            self._ray.kill(self._actor)

    def _check(self) -> None:
        try:
            with self._breaking():
                is_same = self._ray.get(self._actor.fingerprint.remote()) == relay.fingerprint()
        except BrokenLinkError:
            is_same = False
        if not is_same:
            self._inbox.append(
                TomvizError("A node is gone, or doesn't have the same version of tomviz installed.")
            )

    @contextmanager
    def _breaking(self) -> Iterator[None]:
        try:
            yield
        except (self._ray.exceptions.RayError, ConnectionError) as error:
            raise BrokenLinkError from error
