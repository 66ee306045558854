"""The general request: read or change activations anywhere, and score any continuations.

*Where* is a Site. *What* is to read it, to Add to it or to Replace it. This adds a direction to a
span of tokens at each of two layers in turn, and scores two answers under each:

    variants = [[Add(Site(layer, range(20, 26)), direction)] for layer in (15, 16)]
    (outputs,) = client.forward(Forward([Input(prompt, [yes, no], variants)]))
    outputs.logprobs - outputs.unedited
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tomviz.core.sites import Edit, Site

Ids = tuple[int, ...]
NOWHERE = Site((), ())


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
    """Asks for each input's Outputs. `plain` takes the plain path even where packing would do.

    Its sites give their tokens by position.
    """

    inputs: Sequence[Input]
    read: Site = NOWHERE
    top_k: int = 0
    cache: Cache = Cache.DISK
    plain: bool = False
    logits: bool = False


@dataclass(frozen=True)
class Outputs:
    """What came of an input, with a row for each of its variants.

    activations: [variants, layers, tokens, ...] at the site that was read, after any edits.
    logprobs: [variants, continuations], each summed over its tokens.
    unedited: the same with no edit, from the variant's own pass, so that both are rounded alike.
    top_ids, top_logprobs: [variants, top_k] for the token after the prompt, the likeliest first.
    logits: [variants, vocabulary] for that token, if they were asked for.
    """

    activations: np.ndarray
    logprobs: np.ndarray
    unedited: np.ndarray
    top_ids: np.ndarray
    top_logprobs: np.ndarray
    logits: np.ndarray


@dataclass(frozen=True)
class Differentiate:
    """Asks for each part's Slopes at its layers in `places`, for the tokens from `start` on.

    They are of the log-odds of the first answer over the second. With `held`, [layers, tokens,
    width], they are taken where the residual stream has those values. The prompt must pack.
    Without `backward` there is no pass back, and the gradients are all 0. That reads the last
    tokens' heads and MLPs far sooner than a Forward does, which takes the plain path for them.
    """

    ids: Ids
    answers: Sequence[Ids]
    start: int
    places: Mapping[str, Sequence[int]]
    held: np.ndarray | None = None
    backward: bool = True


@dataclass(frozen=True)
class Slopes:
    """Each is [layers, tokens, columns], with any heads side by side."""

    activations: np.ndarray
    gradients: np.ndarray
