"""One copy of a model, in a process that is started again whenever it dies."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from tomviz.backends.protocol import Loading, ModelSpec, Ready
from tomviz.errors import TomvizError
from tomviz.runtime.link import BrokenLinkError, Link
from tomviz.runtime.messages import Ask, Drop, Tell

Status = Loading | Ready | Exception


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
