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

_TABLES: dict[str, Columns] = {
    "pairs": dict.fromkeys(("prompt", "positive", "negative", "split"), str),
    "probes": {"layer": int, "method": str, **ESTIMATE},
    "doses": {"pair": int, "edit": str, "strength": float, "shift": float},
    "replies": {"prompt": str, "edit": str, "text": str, "tokens": int, "nats": float},
}


@dataclass(frozen=True)
class Fitting:
    """How it was made. `scale` is its vector's length, beside the mean difference at `layer`."""

    method: str
    tokens: str
    layer: int
    scale: float
    probe_layer: int
    notes: tuple[str, ...] = ()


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

    kind = "concept"
    reporter = "tomviz.concepts.report:ConceptReport"
    tables = _TABLES
    arrays = ("vectors",)

    manifest: ConceptManifest
    pairs: pd.DataFrame | None = None
    probes: pd.DataFrame | None = None
    doses: pd.DataFrame | None = None
    replies: pd.DataFrame | None = None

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
    def is_private(self) -> bool:
        return not is_shipped(self)

    def check(self) -> None:
        model, fitting = self.manifest.model, self.manifest.fitting
        layers = [*self.direction, *([fitting.probe_layer] if fitting else [])]
        directions = [*self.direction.values(), *([self.vectors[PROBE]] if fitting else [])]
        if not (self.direction and set(layers) <= set(range(model.n_layers))):
            raise ValueError("its layers aren't the model's")
        if not all(own.shape == (model.width,) and np.isfinite(own).all() for own in directions):
            raise ValueError("its vectors aren't the model's")
        if fitting and (self.frames.keys() != _TABLES.keys() or self.vectors[BIAS].shape != (1,)):
            raise ValueError("its report isn't whole")
