"""A concept: a steering vector, a probe that reads it, and how well each does on held-out pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import safetensors.numpy

from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo
from tomviz.core.probe import Probe
from tomviz.errors import TomvizError
from tomviz.store.catalogue import is_shipped
from tomviz.store.files import ESTIMATE, Columns
from tomviz.store.result import KINDS, Result

PROBE, BIAS = "probe", "bias"
USER_PROBE, USER_BIAS = "user probe", "user bias"

_TABLES: dict[str, Columns] = {
    "pairs": dict.fromkeys(("prompt", "positive", "negative", "split"), str),
    "probes": {"layer": int, "method": str, **ESTIMATE},
    "doses": {"pair": int, "edit": str, "strength": float, "shift": float},
    "replies": {"prompt": str, "edit": str, "text": str, "tokens": int, "nats": float},
}
_TRIALS: Columns = {
    **{"prompt": str, "edit": str, "strength": float, "text": str},
    **{"shows": float, "answers": bool, "reads": bool},
}


@dataclass(frozen=True)
class Fitting:
    """How it was made. `scale` is its vector's length, beside the mean difference at `layer`.

    Its probe for the user of a conversation reads `user_layer`. Format 1 has none, and no `trials`.
    """

    method: str
    tokens: str
    layer: int
    scale: float
    probe_layer: int
    notes: tuple[str, ...] = ()
    user_layer: int | None = None


@dataclass(frozen=True)
class ConceptManifest:
    """One that was imported or combined has no `fitting`, and so no probe or tables."""

    model: ModelInfo
    command: str
    name: str
    fitting: Fitting | None = None


@KINDS.add
@dataclass(frozen=True, eq=False)
class Concept(Result):
    """Its vectors are what strength 1 adds, each under its block's number, and the probe's."""

    kind, format = "concept", 2
    reporter = "tomviz.concepts.report:ConceptReport"
    tables = _TABLES | {"trials": _TRIALS}
    arrays = ("vectors",)

    manifest: ConceptManifest
    pairs: pd.DataFrame | None = None
    probes: pd.DataFrame | None = None
    doses: pd.DataFrame | None = None
    replies: pd.DataFrame | None = None
    trials: pd.DataFrame | None = None

    @cached_property
    def vectors(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load_file(self.array_file("vectors"))

    @cached_property
    def direction(self) -> Direction:
        return Direction({int(name): own for name, own in self.vectors.items() if name.isdecimal()})

    @property
    def probe(self) -> Probe:
        """It reads the fitting's `probe_layer`, and its scores are the log-odds of the concept."""
        if not self.manifest.fitting:
            raise TomvizError(f"{self.manifest.name} wasn't fitted on pairs, so it has no probe.")
        return Probe(self.vectors[PROBE], self.vectors[BIAS][0], classes=(False, True))

    @property
    def user_layer(self) -> int | None:
        return self.manifest.fitting.user_layer if self.manifest.fitting else None

    @property
    def user_probe(self) -> Probe:
        """Its scores are the log-odds that whoever wrote some turns has the concept."""
        return Probe(self.vectors[USER_PROBE], self.vectors[USER_BIAS][0], classes=(False, True))

    @property
    def is_private(self) -> bool:
        return not is_shipped(self)

    def check(self) -> None:
        model, fitting = self.manifest.model, self.manifest.fitting
        layers = [*self.direction, *([fitting.probe_layer] if fitting else [])]
        directions = [*self.direction.values(), *([self.vectors[PROBE]] if fitting else [])]
        if self.user_layer is not None:
            layers, directions = [*layers, self.user_layer], [*directions, self.user_probe.weights]
        if not (self.direction and set(layers) <= set(range(model.n_layers))):
            raise ValueError("its layers aren't the model's")
        if not all(own.shape == (model.width,) and np.isfinite(own).all() for own in directions):
            raise ValueError("its vectors aren't the model's")
        if fitting and (_TABLES.keys() - self.frames.keys() or self.vectors[BIAS].shape != (1,)):
            raise ValueError("its report isn't whole")
