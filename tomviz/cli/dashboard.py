"""The command that serves the dashboard."""

import os
import socket
import sys
from typing import Annotated

from typer import Option

from tomviz.cli import options
from tomviz.errors import TomvizError
from tomviz.serving import cluster
from tomviz.serving.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.storage import APP_ROOT
from tomviz.ui.hosting import Hosting

_HOST = "127.0.0.1"

# Given as flags, because Streamlit looks for a config file only in the current folder.
_STREAMLIT_SETTINGS = {
    "server.address": _HOST,
    "server.fileWatcherType": "none",
    "server.showEmailPrompt": "false",
    "browser.gatherUsageStats": "false",
    "runner.postScriptGC": "false",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": "true",
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#2F8FCB",
}


def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8501,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    browser: Annotated[bool, Option(help="Open the dashboard, where there is a screen.")] = True,
) -> None:
    """Serve the dashboard on localhost."""
    # Streamlit is slow to import, and no other command needs it.
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web import cli as streamlit

    # Until app.py has run once, a link straight to a page would run that page without it.
    PagesManager.uses_pages_directory = False

    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise TomvizError(f"Can't listen on port {port}. Choose another with --port.") from error
    if ray:
        cluster.connect(ray)
    os.environ.update(Hosting(ModelSpec(model, dtype), ray).environment)
    settings = {**_STREAMLIT_SETTINGS, "server.port": str(port)}
    if not browser:
        settings["server.headless"] = "true"
    print(f"tomviz is at http://{_HOST}:{port} (Ctrl-C stops it)", file=sys.stderr)
    flags = [f"--{name}={value}" for name, value in settings.items()]
    streamlit.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit")
