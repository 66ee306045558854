"""A model that many threads can ask, whichever processes and machines hold its replicas."""

import itertools
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

from tomviz.engine import cluster
from tomviz.engine.activation_cache import IN_MEMORY
from tomviz.engine.link import Ask, BrokenLinkError, Child, Drop, Link, Tell
from tomviz.engine.protocol import Drafts, Loading, ModelSpec, Priority, Ready, Request
from tomviz.errors import TomvizError

Status = Loading | Ready | Exception
LIVE_REQUESTS = 64
_DEATHS = 3


class Replica:
    """It calls `heard` with each Tell and each new Status, from threads of its own.

    Whatever was sent to it is lost when it stops being Ready.
    """

    def __init__(
        self,
        spec: ModelSpec,
        open_link: Callable[[], Link],
        heard: Callable[["Replica", Tell | Status], object],
    ) -> None:
        self._spec, self._open_link, self._heard = spec, open_link, heard
        self._closed = False
        self._closing = threading.Lock()
        self._connect()
        self._thread = threading.Thread(target=self._attend, daemon=True)
        self._thread.start()

    def send(self, message: Ask | Drop) -> None:
        """Never blocks."""
        self._outbox.put(message)

    def close(self) -> None:
        with self._closing:
            self._closed = True
            self._link.close()
        self._thread.join()

    def _connect(self) -> None:
        self._link = self._open_link()
        self._outbox: SimpleQueue[ModelSpec | Ask | Drop | None] = SimpleQueue()
        self._outbox.put(self._spec)
        threading.Thread(target=self._post, args=(self._link, self._outbox), daemon=True).start()

    def _post(self, link: Link, outbox: SimpleQueue[ModelSpec | Ask | Drop | None]) -> None:
        while message := outbox.get():
            try:
                link.send(message)
            except BrokenLinkError:
                return link.close()
            except Exception as error:
                self._heard(self, Tell(message.id, error) if isinstance(message, Ask) else error)
        return None

    def _attend(self) -> None:
        """One that dies before it is ever Ready would only die again."""
        while isinstance(status := self._listen(), Ready):
            self._heard(self, Loading("Restarting the model"))
            with self._closing:
                if self._closed:
                    return
                self._connect()
        self._heard(self, status if isinstance(status, Exception) else died(self._spec))

    def _listen(self) -> Status | None:
        """The last status that the process gave before it ended."""
        status = None
        with suppress(BrokenLinkError):
            while not isinstance(status, Exception):
                message = self._link.receive()
                status = status if isinstance(message, Tell) else message
                self._heard(self, message)
        self._outbox.put(None)
        self._link.close()
        return status


def died(spec: ModelSpec) -> TomvizError:
    return TomvizError(
        f"The process that runs {spec.name} stopped, most likely for lack of memory. "
        "Close other programs, or choose a smaller model."
    )


class Pending(Future[Any]):
    """A reply that is on its way. `news` is set when it ends, and when its `drafts` grow."""

    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self.ask = ask
        self.drafts = Drafts(())
        self.replica: Replica | None = None
        self.news = threading.Event()
        self.add_done_callback(lambda _: self.news.set())

    def settle(self, reply: object) -> None:
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            self.set_exception(reply) if isinstance(reply, Exception) else self.set_result(reply)


class Worker:
    """A model in a process of its own, or with a `ray` address in one on each node of a cluster.

    Loading starts at once, and `status` follows it. Requests change nothing, so those of a process
    that dies are sent again. Without `cached`, it neither reads nor writes activations on disk.
    `environment` has settings for its processes alone.
    """

    def __init__(
        self, spec: ModelSpec, cached: bool = True, ray: str | None = None, **environment: str
    ) -> None:
        self.spec = spec
        settings = environment | ({} if cached else {"TOMVIZ_CACHE_GB": "0"})
        if os.environ.get(IN_MEMORY):  # a cluster's nodes don't inherit it
            settings[IN_MEMORY] = "1"
        if spec.dtype.bits:  # torch's idle threads must leave the cores to ONNX Runtime's
            settings |= {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "0", "KMP_BLOCKTIME": "0"}
        places = cluster.places(ray, settings) if ray else [partial(Child, settings)]
        # A second request for each remote process hides the network's delay.
        self.capacity = 2 * len(places) if ray else 1
        self._ids = itertools.count()
        self._pending: dict[int, Pending] = {}
        self._first: Ready | None = None
        self._closed = False
        self._lock = threading.RLock()
        with self._lock:
            self._statuses: dict[Replica, Status] = {
                Replica(spec, place, self._heard): Loading("Starting the model") for place in places
            }

    @property
    def status(self) -> Status:
        """Ready as soon as one process is, and an exception only once all have failed."""
        if self._closed:
            return TomvizError(f"{self.spec.name} was unloaded. Try again to load it.")
        statuses = list(self._statuses.values())
        return next(
            s for kind in (Ready, Loading, Exception) for s in statuses if isinstance(s, kind)
        )

    def wait(self, watch: Callable[[Loading], object] = lambda _: None) -> Ready:
        """Block until the model is loaded, telling `watch` how that goes."""
        while isinstance(status := self.status, Loading):
            watch(status)
            time.sleep(0.1)
        if isinstance(status, Exception):
            raise status
        return status

    def submit(self, request: Request, priority: Priority = Priority.LIVE) -> Pending:
        """Cancelling the future drops the request, even once it has begun."""
        with self._lock:
            live = sum(one.ask.priority is Priority.LIVE for one in self._pending.values())
            if priority is Priority.LIVE and live >= LIVE_REQUESTS:
                raise TomvizError(f"The model's queue of {live} is full. Try again in a moment.")
            pending = Pending(Ask(next(self._ids), request, priority))
            self._pending[pending.ask.id] = pending
            pending.add_done_callback(partial(self._forget, pending.ask.id))
            self._dispatch()
        return pending

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._dispatch()
        for replica in self._statuses:
            replica.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _dispatch(self) -> None:
        """Send each request that has no process to the least busy one."""
        status = self.status
        ready = [replica for replica, own in self._statuses.items() if isinstance(own, Ready)]
        load = Counter(pending.replica for pending in self._pending.values())
        for pending in list(self._pending.values()):
            if isinstance(status, Exception):
                pending.settle(status)
            elif ready and not pending.replica:
                pending.replica = replica = min(ready, key=load.__getitem__)
                load[replica] += 1
                replica.send(pending.ask)

    def _forget(self, number: int, _future: object) -> None:
        with self._lock:
            pending = self._pending.pop(number)
            if pending.cancelled() and pending.replica:
                pending.replica.send(Drop(number))

    def _heard(self, replica: Replica, message: Tell | Status) -> None:
        with self._lock:
            if not isinstance(message, Tell):
                self._changed(replica, self._checked(message))
            elif pending := self._pending.get(message.id):
                if isinstance(message.content, Drafts):
                    pending.drafts = message.content
                    pending.news.set()
                else:
                    pending.settle(message.content)

    def _changed(self, replica: Replica, status: Status) -> None:
        before, self._statuses[replica] = self._statuses[replica], status
        is_news = isinstance(status, Exception) and not isinstance(before, Exception)
        if is_news and not isinstance(self.status, Exception):
            logging.getLogger(__name__).warning("Going on without one of the nodes. %s", status)
        for pending in [one for one in self._pending.values() if one.replica is replica]:
            pending.replica, pending.ask = None, replace(pending.ask, deaths=pending.ask.deaths + 1)
            if pending.ask.deaths >= _DEATHS:
                pending.settle(died(self.spec))
        self._dispatch()

    def _checked(self, status: Status) -> Status:
        """Results from two versions of a model must never mix."""
        if isinstance(status, Ready):
            self._first = self._first or status
            if status.model != self._first.model:
                return TomvizError(
                    f"{self.spec.name} was loaded at revision {self._first.model.revision[:8]}, "
                    f"and then at {status.model.revision[:8]}. Its files must be the same "
                    "throughout, and on every node."
                )
        return status
