"""A steering vector for each of some layers, as a value with arithmetic."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from tomviz.core.sites import EVERY, Add, Index, Seed, Site, random_like
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically

MAX_STRENGTH = 3.0
"""The most times over that a dial or a concept adds its direction."""

_FORMAT = "1"
_NAME = re.compile(r"direction\.(\d+)")


class Direction(Mapping[int, np.ndarray]):
    """What to add to the residual stream as it leaves each of some blocks, counted from 0.

    It is made from a dict of vectors by layer, or from an array with a row for every layer.
    """

    __array_ufunc__ = None  # so that a NumPy number times a Direction is a Direction

    def __init__(self, vectors: Mapping[int, Any] | Iterable[Any] = ()) -> None:
        try:
            by_layer = vectors if isinstance(vectors, Mapping) else dict(enumerate(vectors))
            self._vectors = {at: np.array(by_layer[at], np.float32) for at in sorted(by_layer)}
        except (TypeError, ValueError) as error:
            raise TomvizError("A direction is a dict from each layer to its vector.") from error
        if not all(isinstance(at, Integral) and at >= 0 for at in self):
            raise TomvizError(f"A direction's layers are counted from 0, unlike {list(self)}.")
        shapes = {vector.shape for vector in self.values()}
        if len(shapes) > 1 or any(len(shape) != 1 for shape in shapes):
            raise TomvizError(
                "A direction has one vector for each layer, all of one width, and these have the "
                f"shapes {sorted(shapes)}."
            )
        for vector in self.values():
            if not np.isfinite(vector).all():
                raise TomvizError("A direction has values that aren't numbers.")
            vector.flags.writeable = False

    def __getitem__(self, layer: int) -> np.ndarray:
        return self._vectors[layer]

    def __iter__(self) -> Iterator[int]:
        return iter(self._vectors)

    def __len__(self) -> int:
        return len(self._vectors)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or self.keys() != other.keys():
            return False
        return all(np.array_equal(self[at], other[at]) for at in self)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        lengths = ", ".join(f"{np.linalg.norm(own):.3g} at layer {at}" for at, own in self.items())
        return f"<Direction of length {lengths or 0}>"

    def __add__(self, other: "Direction") -> "Direction":
        if not isinstance(other, Direction):
            return NotImplemented
        if self and other and self.width != other.width:
            raise TomvizError(
                f"Directions of widths {self.width} and {other.width} can't be added."
            )
        return Direction({at: self.get(at, 0) + other.get(at, 0) for at in {*self, *other}})

    def __radd__(self, other: int) -> "Direction":
        """`sum` starts from 0."""
        return self if other == 0 else NotImplemented

    def __sub__(self, other: "Direction") -> "Direction":
        return self + -other

    def __neg__(self) -> "Direction":
        return self * -1

    def __mul__(self, factor: float) -> "Direction":
        if not isinstance(factor, Real):
            return NotImplemented
        return Direction({at: vector * factor for at, vector in self.items()})

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Direction":
        return self * (1 / divisor)

    @property
    def width(self) -> int:
        return max(map(len, self.values()), default=0)

    def only(self, layers: int | Iterable[int]) -> "Direction":
        """The same at those layers, and nothing at the others."""
        wanted = list(layers) if isinstance(layers, Iterable) else [layers]
        if missing := [at for at in wanted if at not in self]:
            raise TomvizError(f"The direction has layers {list(self)}, and not {missing[0]!r}.")
        return Direction({at: self[at] for at in wanted})

    def random_like(self, seed: Seed = 0) -> "Direction":
        """Its control: just as long at each layer, and in a random direction."""
        return Direction(dict(zip(self, random_like(self._stacked, seed), strict=True)))

    def at(self, tokens: Index | str = EVERY, onward: bool = False) -> Add:
        """The edit that adds it at those tokens, and with `onward` at an answer's too."""
        return Add(Site(list(self), tokens), self._stacked[:, None], onward)

    def require_fit(self, n_layers: int, width: int) -> None:
        if self and (max(self) >= n_layers or self.width != width):
            raise TomvizError(
                f"This direction is for another model: it reaches layer {max(self)} and has width "
                f"{self.width}, and the model has layers 0 to {n_layers - 1}, of width {width}."
            )

    @contextmanager
    def applied(self, model: Any) -> Iterator[None]:
        """Steer a transformers model that you loaded yourself, at every token, in a `with`."""
        from tomviz.engine.huggingface.blocks import steered  # only this needs torch

        with steered(model, self):
            yield

    def save(self, path: str | PathLike[str]) -> None:
        """As safetensors, with a tensor such as "direction.15" for each layer."""
        if (path := Path(path).expanduser().absolute()).suffix.lower() not in ("", ".safetensors"):
            raise TomvizError(f"A direction is saved as .safetensors, and not as {path.suffix}.")
        tensors = {f"direction.{at}": vector for at, vector in self.items()}
        write_atomically(path, safetensors.numpy.save(tensors, {"tomviz_format": _FORMAT}))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Direction":
        """One that `save` wrote, or a concept's .safetensors file."""
        try:
            with safe_open(Path(path).expanduser(), "numpy") as file:
                about, tensors = file.metadata() or {}, file.get_tensors()
        except (OSError, SafetensorError, TypeError) as error:
            raise TomvizError(f"Can't read {path} as a safetensors file: {error}") from error
        if about.get("tomviz_format", _FORMAT) != _FORMAT:
            raise TomvizError("This direction was saved by a newer tomviz. Upgrade it.")
        named = {int(at[1]): own for name, own in tensors.items() if (at := _NAME.fullmatch(name))}
        if len(named) < len(tensors):
            raise TomvizError(f"The tensors in {path} must have names such as direction.15.")
        return cls(named)

    @property
    def _stacked(self) -> np.ndarray:
        return np.reshape(list(self.values()), (len(self), self.width))
