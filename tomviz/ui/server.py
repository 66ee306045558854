"""The web server around the pages."""

import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route
from streamlit.runtime.pages_manager import PagesManager
from streamlit.web import bootstrap
from threadpoolctl import threadpool_limits

from tomviz.data.files import MAX_FILE_BYTES
from tomviz.storage import APP_ROOT
from tomviz.store import addresses
from tomviz.ui.hosting import is_public

_SETTINGS = {
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "runner.postScriptGC": False,
    "runner.magicEnabled": False,
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#2F8FCB",
}
# The host's powers go to this machine's own names, and not to a site that resolves to it.
_PRIVATE = {"server.allowedHosts": ["127.0.0.1", "localhost"]}
_PUBLIC = {"client.showErrorDetails": "none", "server.maxUploadSize": MAX_FILE_BYTES // 10**6}
# The server is in the page's own folder, wherever a proxy or `server.baseUrlPath` has put that.
_WHERE = "<script>window.__streamlit = {BACKEND_BASE_URL: new URL('.', location).href}</script>"


def run(address: str, port: int, host: str, open_browser: bool) -> None:
    """Listen on `address`, which people reach by the name `host`."""
    place = {"server.address": address, "server.port": port}
    settings = {**_SETTINGS, **(_PUBLIC if is_public() else _PRIVATE), **place}
    bootstrap.load_config_options(settings)
    mount = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    url = f"http://{host}:{port}{mount}"
    print(f"tomviz is at {url} (Ctrl-C stops it)", file=sys.stderr)
    MultiPartParser.spool_max_size = MAX_FILE_BYTES  # or an upload would pass through the disk
    # Until app.py has run once, a link straight to a page would run that page without it.
    PagesManager.uses_pages_directory = False
    start = partial(_start, url if open_browser else None)
    st.App(APP_ROOT / "app.py", routes=_page_routes(mount), lifespan=start).run(config=settings)


def _page_routes(mount: str) -> list[Route]:
    """Untold, a page's link would first look for the server under its own path, and log errors."""
    index = (Path(st.__file__).parent / "static" / "index.html").read_text("utf-8")
    told = index.replace("<head>", f"<head>{_WHERE}")

    async def page(_request: object) -> HTMLResponse:
        return HTMLResponse(told, headers={"Cache-Control": "no-cache"})

    async def moved(name: str, request: Request) -> RedirectResponse:
        new, choices = addresses.address(name, request.query_params)
        return RedirectResponse(f"{new}?{urlencode(choices)}")

    pages = [Route(f"{mount}/{path.stem}", page) for path in (APP_ROOT / "pages").glob("*.py")]
    return pages + [Route(f"{mount}/{name}", partial(moved, name)) for name in addresses.MOVED]


@asynccontextmanager
async def _start(url_to_open: str | None, _app: object) -> AsyncIterator[None]:
    threading.Thread(target=_prepare, daemon=True).start()
    if url_to_open and not st.get_option("server.headless"):
        threading.Timer(0.5, webbrowser.open, [url_to_open]).start()
    yield


def _prepare() -> None:
    """Do the first page's slow work while the browser loads."""
    try:
        # This is app.py's first slow import, so that two threads never import the rest at once.
        import_module("tomviz.ui.view")
        import_module("tomviz.ui.tour.steps")
    finally:
        gc.freeze()
        gc.enable()
    threadpool_limits(1, "blas")  # the pages' fits are small, and the model needs the cores
