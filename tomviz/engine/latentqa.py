"""LatentQA's requests to the worker. Nothing here needs torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tomviz.core.recipes import Schedule


@dataclass(frozen=True)
class Query:
    """A question that sees only a text's first `lines` lines, and in training its answer."""

    lines: int
    question: str
    answer: str = ""


@dataclass(frozen=True)
class DecoderExample:
    """Questions on the output of block `layer` as the bare model reads `lines`.

    `speakers` has each line's speaker, or -1. With no `layer`, the decoder gets the words in place
    of activations, which makes its training plain fine-tuning.
    """

    lines: tuple[str, ...]
    speakers: tuple[int, ...]
    layer: int | None
    queries: tuple[Query, ...]


@dataclass(frozen=True)
class Answer:
    """Asks the decoder in that file for its likeliest answer to each query, up to a line's end."""

    decoder: Path
    example: DecoderExample
    max_tokens: int


@dataclass(frozen=True)
class TrainDecoder:
    """Asks for `steps` of a run, an example for each, going on from a Checkpoint's `state`.

    A `light` decoder reads one layer, and only the blocks above that layer learn. A run begins
    from the weights in `start`, if there are any.
    """

    schedule: Schedule
    examples: tuple[DecoderExample, ...]
    steps: range
    state: bytes | None
    light: bool = False
    start: Mapping[str, np.ndarray] | None = None


@dataclass(frozen=True)
class TrainAdapter:
    """As TrainDecoder, but the decoder in that file is frozen and the target learns.

    The adapter acts on each example's last line, from the token that ends its first `unspoken`
    characters on. That is where it will act when the target speaks. The loss adds `restraint` times
    those tokens' drift: how far their activations move, squared, beside their own size.
    """

    schedule: Schedule
    decoder: Path
    unspoken: int
    restraint: float
    examples: tuple[DecoderExample, ...]
    steps: range
    state: bytes | None
