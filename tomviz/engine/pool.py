"""The workers of a long-lived process: one for each model, and few enough to fit in memory."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker


class Pool:
    """Keeps two workers: those that a job is holding, then those used last.

    On the cluster at a `ray` address it keeps one, since each takes all of the GPUs.
    """

    def __init__(self, ray: str | None = None) -> None:
        self._ray = ray
        self._size = 1 if ray else 2
        self._workers: dict[ModelSpec, Worker] = {}
        self._held: Counter[ModelSpec] = Counter()
        self._lock = threading.RLock()

    def peek(self, spec: ModelSpec) -> Worker | None:
        return self._workers.get(spec)

    def get(self, spec: ModelSpec, retry: bool = False) -> Worker:
        """The model's worker, started if need be. `retry` replaces one that failed to load."""
        with self._lock:
            worker = self._workers.pop(spec, None)
            if worker and retry and isinstance(worker.status, Exception):
                worker.close()
                worker = None
            # A worker that failed has no process, so it takes no room from the others.
            alive = [s for s, w in self._workers.items() if not isinstance(w.status, Exception)]
            idle = [s for s in alive if not self._held[s]]
            for old in idle[: max(len(alive) + 1 - self._size, 0)]:
                self._workers.pop(old).close()
            self._workers[spec] = worker or Worker(spec, ray=self._ray)
            return self._workers[spec]

    @contextmanager
    def holding(self, spec: ModelSpec) -> Iterator[Worker]:
        with self._lock:
            worker = self.get(spec, retry=True)
            self._held[spec] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._held[spec] -= 1
