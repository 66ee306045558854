"""The command that serves the dashboard."""

import gc
import os
import socket
from typing import Annotated

from typer import Option

from tomviz.cli import options
from tomviz.engine import cluster
from tomviz.engine.activation_cache import IN_MEMORY
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.errors import TomvizError
from tomviz.ui.hosting import Hosting

_LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"


def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8501,
    model: options.Model = DEFAULT_MODEL,
    dtype: Annotated[
        Dtype | None,
        Option(case_sensitive=False, help="By default, the widest that fits in memory."),
    ] = None,
    ray: options.Ray = None,
    public: Annotated[
        bool, Option("--public", help="Serve a room of visitors, who can change nothing here.")
    ] = False,
    address: Annotated[
        str | None, Option(help="With --public, listen on this address alone, as behind a proxy.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the dashboard, where there is a screen.")] = True,
    adapter: options.Adapter = None,
) -> None:
    """Serve the dashboard, on localhost unless it is public."""
    if address and not public:
        raise TomvizError("--address needs --public, or anyone there could act as you.")
    address = address or (_EVERYWHERE if public else _LOOPBACK)
    try:
        socket.create_server((address, port)).close()
    except (OSError, TypeError) as error:
        raise TomvizError(f"Can't listen on {address}:{port}. Choose another --port.") from error
    if ray:
        cluster.connect(ray)
    spec = ModelSpec(model, dtype or Dtype.FLOAT32)
    if not (dtype or ray or model == DEFAULT_MODEL):
        from tomviz.engine.cost import affordable  # slow to import, and the default model fits

        spec = affordable(spec)
    if adapter or spec.adapter:
        from tomviz.engine.subject import subject  # slow to import, as it opens the results

        spec = subject(model, spec.dtype, adapter)
    os.environ.update(Hosting(spec, ray, public).environment)
    if public:
        os.environ[IN_MEMORY] = "1"  # activations would give visitors' words away
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
            os.environ.pop(name, None)
    gc.disable()  # until the server has imported the pages: new modules hold no garbage
    from tomviz.ui import server  # Streamlit is slow to import, and the help doesn't need it

    host = socket.gethostname() if address == _EVERYWHERE else address
    server.run(address, port, host, browser and not public)
