"""The process that owns a model. A link starts it as `python -m tomviz.engine.worker`.

It reads a ModelSpec and then Asks and Drops from standard input, and writes Loading messages, Ready
and then Tells to standard output. The pipes are private to its parent, so both may use pickle.
"""

import gc
import os
import pickle
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO, NoReturn

from tomviz.engine.link import portable
from tomviz.engine.protocol import EncoderSpec, Loading


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, importing SciPy hangs while any thread waits on standard input itself.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a library's print must not land among the replies
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    sending = threading.Lock()  # downloads report from several threads

    def send(message: object) -> None:
        with sending:
            replies.write(pickle.dumps(message))
            replies.flush()

    spec = inbox.get()
    send(Loading("Starting the model"))
    try:
        # Imported late, so that the worker reports and can be stopped while torch loads.
        gc.disable()  # a sixth of the time would go on searching the new modules for garbage
        from tomviz.engine.huggingface.loader import load
        from tomviz.engine.huggingface.tagger import Tagger
        from tomviz.engine.scheduler import Scheduler

        gc.freeze()
        gc.enable()
        is_encoder = isinstance(spec, EncoderSpec)
        server = (
            Tagger(spec, inbox, send) if is_encoder else Scheduler(load(spec, send), inbox, send)
        )
    except Exception as error:
        send(portable(error))
        os._exit(1)
    send(server.ready)
    while True:
        server.serve()


def _listen(requests: BinaryIO, inbox: SimpleQueue[Any]) -> NoReturn:
    """Pass messages on. The pipe closes however the parent ends, and the worker goes with it."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
