"""Trained linear probes on a model's activations."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import safetensors.numpy

from tomviz.core.probe import Probe
from tomviz.negotiation.parts.result import TrainedManifest, TrainedPart
from tomviz.negotiation.scenarios.builtin import BARGAIN
from tomviz.store.result import KINDS

Fitted = TypeVar("Fitted")


@dataclass(frozen=True)
class IntentProbe:
    scores: Probe
    calibration: Probe


@dataclass(frozen=True)
class DesireProbe:
    mentions: Probe
    turns: Probe
    order: Probe
    revealed: Probe


@dataclass(frozen=True)
class PriorityProbes:
    intents: IntentProbe
    desires: DesireProbe


@dataclass(frozen=True)
class PriceProbe:
    """`margins` is [before and after a price is named, low and high, speakers], in log units."""

    numbers: Probe
    talk: Probe
    prices: Probe
    margins: np.ndarray


@dataclass(frozen=True)
class ProbesManifest(TrainedManifest):
    """Every probe reads `layers` side by side."""

    layers: tuple[int, ...]


class _StoredProbes(TrainedPart, Generic[Fitted]):
    """`control` is the same probes as `probes`, fitted to shuffled labels."""

    arrays = ("probes",)
    reporter = "tomviz.negotiation.parts.report:ProbesReport"
    schema: ClassVar[type]

    manifest: ProbesManifest

    @property
    def probes(self) -> Fitted:
        return self._fitted["probes"]

    @property
    def control(self) -> Fitted:
        return self._fitted["control"]

    def save_fitted(self, probes: Fitted, control: Fitted) -> None:
        self.save(probes=_flatten(probes, "probes") | _flatten(control, "control"))

    def check(self) -> None:
        _ = self._fitted

    @cached_property
    def _fitted(self) -> dict[str, Fitted]:
        arrays = safetensors.numpy.load_file(self.array_file("probes"))
        return {name: _rebuild(self.schema, arrays, name) for name in ("probes", "control")}


@KINDS.add
class Probes(_StoredProbes[PriorityProbes]):
    kind = "reader"
    schema = PriorityProbes


@KINDS.add
class PriceProbes(_StoredProbes[PriceProbe]):
    kind = "prices"
    schema = PriceProbe
    usual_scenario = BARGAIN


def _flatten(value: Any, name: str) -> dict[str, np.ndarray]:
    """Nested dataclasses as arrays with dotted names."""
    if not is_dataclass(value):
        return {name: np.asarray(value, np.float32)}
    nested = (_flatten(getattr(value, f.name), f"{name}.{f.name}") for f in _stored(value))
    return {key: array for arrays in nested for key, array in arrays.items()}


def _rebuild(schema: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    if isinstance(schema, type) and is_dataclass(schema):
        return schema(*(_rebuild(f.type, arrays, f"{name}.{f.name}") for f in _stored(schema)))
    return arrays[name]


def _stored(schema: Any) -> list[Field[Any]]:
    """These probes give scores, and have no classes."""
    return [own for own in fields(schema) if own.name != "classes"]
