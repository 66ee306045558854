"""The process that owns a model. The supervisor starts it as `python -m tomviz.serving.worker`.

It reads a ModelSpec and then requests from standard input, and writes Loading messages, Ready and
then one reply for each request, after any Drafts, to standard output. The pipes are private to its
parent, so both sides may use pickle.
"""

import os
import pickle
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import Any, NoReturn

from tomviz.errors import TomvizError
from tomviz.serving.protocol import Loading


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's print must not land among the replies
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    sending = threading.Lock()  # downloads report from several threads

    def send(message: object) -> None:
        with sending:
            pickle.dump(message, replies)
            replies.flush()

    spec = inbox.get()
    send(Loading("Starting the model"))
    try:
        # Imported late, so that the worker reports and can be stopped while torch loads.
        from tomviz.serving.engine import Engine
        from tomviz.serving.loading import load

        engine = Engine(load(spec, send))
    except Exception as error:
        send(_portable(error))
        os._exit(1)
    send(engine.ready)
    while True:
        request = inbox.get()
        try:
            send(engine.answer(request, send))
        except Exception as error:
            send(_portable(error))


def _listen(inbox: SimpleQueue[Any]) -> NoReturn:
    """Pass requests on. The pipe closes however the parent ends, and the worker goes with it."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _portable(error: Exception) -> Exception:
    """An error that the client can unpickle without importing torch."""
    if isinstance(error, TomvizError):
        return TomvizError(str(error))
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return TomvizError("The model ran out of memory. Try a smaller one, or `--dtype bfloat16`.")
    return RuntimeError("".join(["The worker failed.\n", *traceback.format_exception(error)]))


if __name__ == "__main__":
    main()
