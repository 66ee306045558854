"""One story's live edits near the layer in view, worked out before the slider gets there."""

import threading
from contextlib import suppress
from functools import partial

from tomviz.artifacts.kinds.study import Pairs, Study
from tomviz.backends.protocol import Priority
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective import live
from tomviz.perspective.live import Curve
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker

_PAUSE_SECONDS = 0.3  # for the page to finish drawing first


class Curves:
    def __init__(self, study: Study, story: Story, kind: str) -> None:
        self._study, self._story, self._kind = study, story, kind
        self._curves: dict[int, Curve] = {}
        self._in_view: int | None = None

    def ready(self, layer: int) -> Curve | None:
        return self._curves.get(layer)

    def compute(self, client: Client, layer: int, pairs: Pairs) -> Curve:
        alphas = live.slider_alphas(self._study, self._kind)
        curve = live.edit_curve(self._study, client, self._story, self._kind, layer, pairs, alphas)
        self._curves[layer] = curve
        return curve

    def look_ahead(self, worker: Worker, layer: int) -> None:
        """Compute the layer's two neighbours in the background, and forget the others."""
        if layer == self._in_view:
            return
        layers, self._in_view = self._study.manifest.layers, layer
        at = layers.index(layer)
        near = layers[max(at - 1, 0) : at + 2]
        self._curves = {own: curve for own, curve in self._curves.copy().items() if own in near}
        wanted = set(near) & set(live.ready_layers(self._study, worker.wait().model))
        client = Client(worker, Priority.BACKGROUND, partial(self._stop_unless, layer))
        timer = threading.Timer(_PAUSE_SECONDS, self._compute_all, [client, sorted(wanted)])
        timer.daemon = True
        timer.start()

    def _compute_all(self, client: Client, layers: list[int]) -> None:
        with suppress(TomvizError):  # the page will meet it too, if the slider gets there
            for layer in layers:
                if not self.ready(layer) and (pairs := self._study.pairs(layer)):
                    self.compute(client, layer, pairs)

    def _stop_unless(self, layer: int) -> None:
        if layer != self._in_view:
            raise TomvizError("The slider has moved on.")
