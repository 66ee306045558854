"""The three ways to a feature: a notebook's model, a command, and a page with no browser."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from tomviz import api
from tomviz.concepts.steering import reply
from tomviz.engine.client import Client
from tomviz.engine.protocol import Branch, ModelSpec
from tomviz.errors import TomvizError
from tomviz.storage import APP_ROOT
from tomviz.ui import jobs, models
from tomviz.ui.hosting import Hosting
from tomviz.ui.selection import Collection

_PATIENCE_SECONDS = 600


@dataclass
class Cell:
    """One feature, by one way, at one size. No other has its `number`, which starts its texts."""

    spec: ModelSpec
    size: int
    number: int
    notebook: Mapping[ModelSpec, api.Model]
    start: float = 0

    @property
    def model(self) -> api.Model:
        return self.notebook[self.spec]

    def marked(self, text: str) -> str:
        return f"On day {self.number}, {text}"

    def run(self, *arguments: object, typed: str = "", names_model: bool = True) -> str:
        """What the command prints."""
        model = ["--model", self.spec.name, "--dtype", self.spec.dtype] * names_model
        command = [sys.executable, "-m", "tomviz", *map(str, arguments), *model]
        done = subprocess.run(
            command,
            input=typed,
            timeout=_PATIENCE_SECONDS,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            raise TomvizError(done.stderr.strip())
        return done.stdout

    def follow(self, page: str, stories: str | None = None, **link: str) -> AppTest:
        """The page that a link opens, in a tab that has uploaded any file of `stories`."""
        app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=_PATIENCE_SECONDS)
        if stories:
            app.session_state["kept_stories"], link["stories"] = [stories], str(Collection(stories))
        app.switch_page(f"pages/{page}.py").query_params.update(model=self.spec.name, **link)
        return drawn(app)

    def open(self, page: str, stories: str | None = None, **link: str) -> AppTest:
        """The same, with the clock started only once it is open."""
        app = self.follow(page, stories, **link)
        self.start = time.perf_counter()
        return app


def drawn(app: AppTest) -> AppTest:
    """Run the page with whatever has been entered. A fault that it shows is raised."""
    app.run()
    if faults := [own.value for own in (*app.exception, *app.error)]:
        raise TomvizError(" ".join(faults))
    return app


def press(app: AppTest, label: str) -> None:
    """The button, and then the page that shows the end of any job that it starts."""
    (button,) = [own for own in app.button if own.label.startswith(label)]
    button.click()
    earlier = set(jobs._threads.values())
    drawn(app)
    for thread in set(jobs._threads.values()) - earlier:
        thread.join()
        drawn(app)


@contextmanager
def in_notebook(specs: Iterable[ModelSpec]) -> Iterator[dict[ModelSpec, api.Model]]:
    """Each model has spoken a token, and the rewriter has started."""
    api.rewrite(api.load_stories("reworded")[0])
    with ExitStack() as stack:
        loaded = {own: stack.enter_context(api.Model(own.name, dtype=own.dtype)) for own in specs}
        for model in loaded.values():
            model.generate("Hello", max_tokens=1)
        yield loaded


@contextmanager
def in_dashboard(served: ModelSpec, specs: Iterable[ModelSpec]) -> Iterator[None]:
    """As `tomviz serve` is once each model has spoken a token, and a page has drawn its charts."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, Hosting(served).environment))
        stack.enter_context(patch.object(PagesManager, "is_pages_directory_enabled", False))
        for worker in [stack.enter_context(models.POOL.get(own)) for own in specs]:
            reply(Client(worker), [Branch(("Hello",), 0)], max_tokens=1)
        Cell(served, 0, 0, {}).follow("results", part="layers")
        yield
