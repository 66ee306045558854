"""The general request: read or change activations anywhere, and score any continuations.

*Where* is a Site. *What* is to read it, to Add to it or to Replace it. This adds a direction to a
span of tokens at each of two layers in turn, and scores two answers under each:

    variants = [[Add(Site(layer, range(20, 26)), direction)] for layer in (15, 16)]
    (outputs,) = client.forward(Forward([Input(prompt, [yes, no], variants)]))
    outputs.logprobs - outputs.unedited
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

Ids = tuple[int, ...]
Index = int | slice | Sequence[int]
EVERY = slice(None)


@dataclass(frozen=True)
class Site:
    """Some blocks' outputs at some of a prompt's tokens. Negative numbers count from the end."""

    layers: Index
    tokens: Index = -1


@dataclass(frozen=True)
class Edit:
    """`vectors` must broadcast to the site's [layers, tokens, width].

    With `onward`, what is done to the site's final token is done to the continuations' tokens too.
    """

    site: Site
    vectors: np.ndarray
    onward: bool = False


class Add(Edit):
    """Adds the vectors to the activations, as steering does."""


class Replace(Edit):
    """Puts the vectors in the activations' place, as patching does."""


@dataclass(frozen=True)
class Input:
    """A prompt, and the continuations to score after each of its variants.

    A variant is any number of edits, made in order. `keep_context` says that edits will follow in
    a later request, which then needn't run the prompt again.
    """

    ids: Ids
    continuations: Sequence[Ids] = ()
    variants: Sequence[Sequence[Edit]] = ((),)
    keep_context: bool = False


class Cache(Enum):
    """Where the work on unedited prompts is kept for later requests."""

    DISK = auto()
    HALF = auto()
    """On disk, rounded to half precision. It suits reading long texts, and serves nothing else."""
    PREFIX = auto()
    """In memory alone, where a text that starts the same way pays only for the rest.

    Scores are kept too, so a room of people who trace one story pay for it once.
    """


@dataclass(frozen=True)
class Forward:
    """Asks for each input's Outputs. `plain` takes the plain path even where packing would do."""

    inputs: Sequence[Input]
    read: Site = Site((), ())
    top_k: int = 0
    cache: Cache = Cache.DISK
    plain: bool = False


@dataclass(frozen=True)
class Outputs:
    """What came of an input, with a row for each of its variants.

    activations: [variants, layers, tokens, width] at the site that was read, after any edits.
    logprobs: [variants, continuations], each summed over its tokens.
    unedited: the same with no edit, from the variant's own pass, so that both are rounded alike.
    top_ids, top_logprobs: [variants, top_k] for the token after the prompt, the likeliest first.
    """

    activations: np.ndarray
    logprobs: np.ndarray
    unedited: np.ndarray
    top_ids: np.ndarray
    top_logprobs: np.ndarray
