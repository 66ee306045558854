"""LatentQA's trained parts: a decoder, and the adapters that steer a target through it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from tomviz.artifacts import files
from tomviz.artifacts.recipes import Schedule
from tomviz.artifacts.trained import TrainedManifest

_FORMAT = 1
_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class DecoderManifest(TrainedManifest):
    """It reads any of `layers`, and best `layer`. `losses` has a mean for each checkpoint."""

    schedule: Schedule
    layers: tuple[int, ...]
    layer: int
    losses: tuple[float, ...]


@dataclass(frozen=True)
class Aim:
    """A question for the decoder and the answer that it should come to give.

    In both, `{agent}` and `{user}` stand for the speakers. `label` is the dial that it matches.
    """

    question: str
    answer: str
    label: str | None = None


@dataclass(frozen=True)
class AdapterManifest(TrainedManifest):
    """`decoder` is the id of the one that it was trained through."""

    schedule: Schedule
    decoder: str
    aim: Aim
    losses: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Decoder:
    kind: ClassVar[str] = "decoder"

    folder: Path
    manifest: DecoderManifest

    @property
    def weights(self) -> Path:
        return self.folder / _WEIGHTS


@dataclass(frozen=True, eq=False)
class Adapter:
    kind: ClassVar[str] = "adapter"

    folder: Path
    manifest: AdapterManifest

    @property
    def weights(self) -> Path:
        return self.folder / _WEIGHTS


def save_lora(part: Decoder | Adapter, weights: Mapping[str, np.ndarray]) -> None:
    halved = {name: weight.astype(np.float16) for name, weight in weights.items()}
    files.write_bundle(part.folder, _FORMAT, part.manifest, {_WEIGHTS: files.array_bytes(halved)})


def load_decoder(folder: Path) -> Decoder:
    manifest = files.read_manifest(folder, _FORMAT, DecoderManifest)
    files.check_arrays(folder / _WEIGHTS)
    return Decoder(folder, manifest)


def load_adapter(folder: Path) -> Adapter:
    manifest = files.read_manifest(folder, _FORMAT, AdapterManifest)
    files.check_arrays(folder / _WEIGHTS)
    return Adapter(folder, manifest)
