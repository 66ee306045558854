"""The command that serves the dashboard."""

import os
import socket
import sys
from typing import Annotated

from typer import Option

from tomviz.cli import options
from tomviz.data.files import MAX_FILE_BYTES
from tomviz.errors import TomvizError
from tomviz.serving import cluster
from tomviz.serving.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.storage import APP_ROOT
from tomviz.ui.hosting import Hosting

_LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"

# Given as flags, because Streamlit looks for a config file only in the current folder.
_SETTINGS = (
    "server.fileWatcherType=none",
    "server.showEmailPrompt=false",
    "browser.gatherUsageStats=false",
    "runner.postScriptGC=false",
    "runner.magicEnabled=false",
    "client.showErrorLinks=false",
    "client.toolbarMode=viewer",
    "logger.hideWelcomeMessage=true",
    "theme.light.primaryColor=#0072B2",
    "theme.dark.primaryColor=#2F8FCB",
)
# The host's powers go to this machine's names alone, and not to a site that resolves to it.
_PRIVATE = (f"server.allowedHosts={_LOOPBACK}", "server.allowedHosts=localhost")
_PUBLIC = (
    "server.headless=true",
    "client.showErrorDetails=none",
    f"server.maxUploadSize={MAX_FILE_BYTES // 10**6}",
    f"server.maxWidgetStateSize={MAX_FILE_BYTES // 10**6}",
)


def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8501,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    public: Annotated[
        bool, Option("--public", help="Serve a room of visitors, who can change nothing here.")
    ] = False,
    address: Annotated[
        str | None, Option(help="With --public, listen on this address alone, as behind a proxy.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the dashboard, where there is a screen.")] = True,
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
    os.environ.update(Hosting(ModelSpec(model, dtype), ray, public).environment)
    if public:
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
            os.environ.pop(name, None)
    settings = [*_SETTINGS, *(_PUBLIC if public else _PRIVATE)]
    settings += [f"server.address={address}", f"server.port={port}"]
    settings += [] if browser else ["server.headless=true"]
    shown = socket.gethostname() if address == _EVERYWHERE else address
    print(f"tomviz is at http://{shown}:{port} (Ctrl-C stops it)", file=sys.stderr)
    _run_streamlit(settings)


def _run_streamlit(settings: list[str]) -> None:
    # Streamlit is slow to import, and the other commands' help doesn't need it.
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web import cli

    # Until app.py has run once, a link straight to a page would run that page without it.
    PagesManager.uses_pages_directory = False
    flags = [f"--{setting}" for setting in settings]
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit")
