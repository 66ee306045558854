"""The settings of a training run, which the worker follows and a manifest records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Dials act on the outputs of `dial_layers`, and the adapter on every block above the first."""

    dial_layers: tuple[int, ...]
    rank: int = 8
    adapter_rate: float = 1e-3
    dial_rate: float = 0.015
    seed: int = 0


@dataclass(frozen=True)
class Schedule:
    """A LoRA of that rank, trained by Adam on one dialogue a step."""

    steps: int
    rank: int
    rate: float
    seed: int = 0
