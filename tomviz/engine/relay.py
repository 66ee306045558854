"""The Ray actor that stands between a supervisor elsewhere and a worker process on its node."""

import hashlib
import io
import pickle
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from tomviz.engine.link import BrokenLinkError, Child
from tomviz.storage import cache_dir, digest, write_atomically


def fingerprint() -> str:
    """Of the code that both ends of a link must share."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return digest([file.read_text(encoding="utf-8") for file in files])


class Relay:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self._child = Child(settings)
        self._heard: SimpleQueue[object] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def fingerprint(self) -> str:
        return fingerprint()

    def send(self, content: bytes) -> None:
        self._child.send(_Unpacker(io.BytesIO(content)).load())

    def receive(self) -> bytes:
        """Every message that is waiting, so that drafts don't queue up behind a slow network."""
        messages = [self._heard.get()]
        while not self._heard.empty():
            messages.append(self._heard.get())
        if messages[-1] is None:
            self._heard.put(messages.pop())
        if not messages:
            raise BrokenLinkError
        return pickle.dumps(messages)

    def _listen(self) -> None:
        with suppress(BrokenLinkError):
            while True:
                self._heard.put(self._child.receive())
        self._heard.put(None)


class Packer(pickle.Pickler):
    """Sends an adapter's file along with a request, unless it is among the `names` already sent."""

    def __init__(self, file: io.BytesIO, names: Mapping[Path, str]) -> None:
        super().__init__(file)
        self.names = dict(names)

    def persistent_id(self, value: object) -> tuple[str, bytes | None] | None:
        if not isinstance(value, Path):
            return None
        if value in self.names:
            return self.names[value], None
        content = value.read_bytes()
        self.names[value] = hashlib.sha256(content).hexdigest()
        return self.names[value], content


class _Unpacker(pickle.Unpickler):
    """Keeps the files that came with a request, and puts this node's paths in their place."""

    def persistent_load(self, file: tuple[str, bytes | None]) -> Path:
        name, content = file
        path = cache_dir() / "relayed" / name
        if content is not None:
            write_atomically(path, content)
        return path
