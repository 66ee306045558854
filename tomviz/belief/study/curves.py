"""One story's live edits at every layer, worked out before the slider gets there."""

import threading
from contextlib import suppress
from functools import partial

from tomviz.belief.stories.story import Story
from tomviz.belief.study import live
from tomviz.belief.study.live import Curve
from tomviz.belief.study.result import Pairs, Study
from tomviz.engine.client import Client
from tomviz.engine.protocol import Priority
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError

_PAUSE_SECONDS = 0.3  # for the page to finish drawing first


class Curves:
    def __init__(self, study: Study, story: Story, kind: str, alphas: list[float]) -> None:
        self.study, self.story, self._kind, self.alphas = study, story, kind, alphas
        self._curves: dict[int, Curve] = {}
        self._in_view: int | None = None
        self._timer: threading.Timer | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._timer and self._timer.is_alive())

    @property
    def is_empty(self) -> bool:
        return not self._curves

    def ready(self, layer: int) -> Curve | None:
        return self._curves.get(layer)

    def compute(self, client: Client, layer: int, pairs: Pairs) -> Curve:
        curve = live.edit_curve(
            self.study, client, self.story, self._kind, layer, pairs, self.alphas
        )
        self._curves[layer] = curve
        return curve

    def look_ahead(self, worker: Worker, layer: int) -> None:
        """Compute the other layers that need no capturing, the nearest first."""
        if layer == self._in_view:
            return
        self._in_view = layer
        wanted = set(live.ready_layers(self.study, worker.wait().model)) - self._curves.keys()
        if wanted:
            client = Client(worker, Priority.BACKGROUND, partial(self._stop_unless, layer))
            nearest = sorted(wanted, key=lambda own: abs(own - layer))
            self._timer = threading.Timer(_PAUSE_SECONDS, self._compute_all, [client, nearest])
            self._timer.daemon = True
            self._timer.start()

    def stop(self) -> None:
        self._in_view = None

    def _compute_all(self, client: Client, layers: list[int]) -> None:
        with suppress(TomvizError):  # the page will meet it too, if the slider gets there
            for layer in layers:
                if not self.ready(layer) and (pairs := self.study.pairs(layer)):
                    self.compute(client, layer, pairs)

    def _stop_unless(self, layer: int) -> None:
        if layer != self._in_view:
            raise TomvizError("The slider has moved on.")
