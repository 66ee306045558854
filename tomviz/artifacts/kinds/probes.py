"""Trained readers: sets of linear probes on a model's activations, and their bundles on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tomviz.artifacts import files as bundle
from tomviz.artifacts.trained import TrainedManifest

_FORMAT = 1


@dataclass(frozen=True)
class Linear:
    """`weights` is [inputs, outputs]."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class IntentProbe:
    scores: Linear
    calibration: Linear


@dataclass(frozen=True)
class DesireProbe:
    mentions: Linear
    turns: Linear
    order: Linear
    revealed: Linear


@dataclass(frozen=True)
class PriorityProbes:
    intents: IntentProbe
    desires: DesireProbe


@dataclass(frozen=True)
class PriceProbe:
    """`margins` is [before and after a price is named, low and high, speakers], in log units."""

    numbers: Linear
    talk: Linear
    prices: Linear
    margins: np.ndarray


@dataclass(frozen=True)
class ProbesManifest(TrainedManifest):
    """Every probe reads `layers` side by side."""

    layers: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Probes:
    """`control` is the same probes, fitted to shuffled labels."""

    kind: ClassVar[str] = "reader"

    folder: Path
    manifest: ProbesManifest
    probes: PriorityProbes
    control: PriorityProbes


@dataclass(frozen=True, eq=False)
class PriceProbes:
    kind: ClassVar[str] = "prices"

    folder: Path
    manifest: ProbesManifest
    probes: PriceProbe
    control: PriceProbe


def save_reader(reader: Probes | PriceProbes) -> None:
    arrays = _flatten(reader.probes, "probes") | _flatten(reader.control, "control")
    files = {"probes.safetensors": bundle.array_bytes(arrays)}
    bundle.write_bundle(reader.folder, _FORMAT, reader.manifest, files)


def load_reader(folder: Path) -> Probes:
    return Probes(folder, *_load(folder, PriorityProbes))


def load_price_reader(folder: Path) -> PriceProbes:
    return PriceProbes(folder, *_load(folder, PriceProbe))


def _load(folder: Path, schema: type) -> tuple[ProbesManifest, Any, Any]:
    manifest = bundle.read_manifest(folder, _FORMAT, ProbesManifest)
    arrays = bundle.read_arrays(folder, "probes")
    with bundle.reading(folder):
        return manifest, _rebuild(schema, arrays, "probes"), _rebuild(schema, arrays, "control")


def _flatten(value: Any, name: str) -> dict[str, np.ndarray]:
    """Nested dataclasses as arrays with dotted names."""
    if not is_dataclass(value):
        return {name: np.asarray(value, np.float32)}
    parts = (_flatten(part, f"{name}.{key}") for key, part in vars(value).items())
    return {key: array for part in parts for key, array in part.items()}


def _rebuild(schema: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    if isinstance(schema, type) and is_dataclass(schema):
        return schema(*(_rebuild(f.type, arrays, f"{name}.{f.name}") for f in fields(schema)))
    return arrays[name]
