"""Where to look in a model, and what to change there.

Site(15, "does not see")              the residual stream as it leaves block 15, at those words
Site(26, heads=1)                     what one head passes on, at the last token
Site(range(8), EVERY, part="mlp")     eight MLPs' outputs, at every token
Site(26, heads=1, part="attention")   how much that head's last token attends to each token

Add(site, vector)                     steers
Replace(site, activations)            patches
Replace(site, 0)                      knocks out
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from tomviz.errors import TomvizError

Index = int | slice | Sequence[int] | np.ndarray
"""Some layers, tokens or heads. Negative numbers count from the end."""
EVERY = slice(None)
Seed = int | Sequence[int]


class Part(StrEnum):
    """A part of a block. Each of its activations has the shape that is given beside it."""

    RESIDUAL = "residual"
    """The block's output, [width]."""
    HEAD = "head"
    """The heads' outputs before the projection that mixes them, [heads, head width]."""
    MLP = "mlp"
    """The MLP's output, [width]."""
    ATTENTION = "attention"
    """The heads' weights on the prompt's tokens, [heads, keys]."""


@dataclass(frozen=True)
class Site:
    """One part of some blocks, at some of a prompt's tokens, which may be given by their text.

    The part is the residual stream, unless `heads` are named. `keys` are the tokens attended to.
    """

    layers: Index = field(default_factory=lambda: EVERY)
    tokens: Index | str = -1
    _: KW_ONLY
    part: str = ""
    heads: Index | None = None
    keys: Index | str | None = None

    def __post_init__(self) -> None:
        implied = Part.RESIDUAL if self.heads is None else Part.HEAD
        part = str(self.part or (implied if self.keys is None else Part.ATTENTION)).lower()
        if part not in list(Part):
            raise TomvizError(f"A site's part is one of {', '.join(Part)}, and not {part!r}.")
        if self.heads is not None and part not in (Part.HEAD, Part.ATTENTION):
            raise TomvizError(f"A site in the {part} part has no heads.")
        if self.keys is not None and part != Part.ATTENTION:
            raise TomvizError(f"A site in the {part} part has no keys. Only attention has.")
        object.__setattr__(self, "part", part)


@dataclass(frozen=True, eq=False)
class Edit:
    """`vectors` is an array or a number that broadcasts to the site's [layers, tokens, ...].

    With `onward`, what is done to the site's final token is done to the answers' tokens too. After
    an edit to attention, each token's weights are scaled to add up to 1 again, if any are left.
    """

    site: Site
    vectors: Any
    onward: bool = False
    seed: Seed | None = field(default=None, kw_only=True)
    """Only a control has one."""

    def control(self, seed: Seed = 0) -> Self:
        """An edit that moves each activation just as far, in a random direction.

        For attention, it is the same edit on as many other keys, chosen at random.
        """
        return replace(self, seed=seed)


class Add(Edit):
    """Adds the vectors to the activations, as steering does."""


class Replace(Edit):
    """Puts the vectors in the activations' place, as patching does."""


def as_long(vectors: np.ndarray, like: np.ndarray) -> np.ndarray:
    """The vectors, each scaled to the length of its counterpart."""
    own, wanted = (np.linalg.norm(one, axis=-1, keepdims=True) for one in (vectors, like))
    return (vectors * wanted / np.maximum(own, 1e-12)).astype(np.float32)


def random_like(vectors: np.ndarray, seed: Seed) -> np.ndarray:
    """Just as long, and in random directions."""
    return as_long(np.random.default_rng(seed).normal(size=vectors.shape), vectors)


def numbered(index: Index | str | None, count: int, what: str) -> np.ndarray:
    """The numbers that an index picks from `count`. `what` starts the message if it can't."""
    try:
        picks = [*index] if isinstance(index, Sequence) else index
        return np.arange(count)[picks].reshape(-1)
    except (IndexError, TypeError, ValueError):
        raise TomvizError(f"{what} 0 to {count - 1}, so {index!r} isn't among them.") from None
