"""Three ways from contrast pairs to a steering vector, and measuring what one does to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tomviz.concepts.activations import prompt_ids, text_ids
from tomviz.concepts.pairs import Contrast
from tomviz.core.direction import Direction
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Ids, Input
from tomviz.engine.protocol import TrainVector

_FEWEST_STEPS, _MOST_STEPS = 20, 200


class Method(StrEnum):
    MEAN = "mean"
    PCA = "pca"
    LIKELIHOOD = "likelihood"


@dataclass(frozen=True)
class Encoded:
    """A pair's prompt, under the chat template, and its two texts."""

    prompt: Ids
    positive: Ids
    negative: Ids

    @classmethod
    def of(cls, client: Client, pair: Contrast) -> "Encoded":
        (prompt,) = prompt_ids(client, [pair.prompt])
        return cls(prompt, text_ids(client, pair.positive), text_ids(client, pair.negative))


def mean_difference(sides: np.ndarray) -> np.ndarray:
    """From [pairs, 2, width], with the positive text first."""
    return (sides[:, 0] - sides[:, 1]).mean(0)


def principal_direction(sides: np.ndarray) -> np.ndarray:
    """The first component once each pair is centred, times the mean difference along it."""
    direction = np.linalg.svd(sides[:, 0] - sides[:, 1], full_matrices=False)[2][0]
    return direction * (direction @ mean_difference(sides))


def trained(client: Client, layer: int, start: np.ndarray, pairs: Sequence[Encoded]) -> np.ndarray:
    """After a pass over the pairs, or more if they are few."""
    count = min(max(len(pairs), _FEWEST_STEPS), _MOST_STEPS)
    order = np.resize(np.random.default_rng(0).permutation(len(pairs)), count).tolist()
    steps = tuple((pairs[at].prompt, pairs[at].positive, pairs[at].negative) for at in order)
    return client.call(TrainVector(layer, start, steps))


def likelihoods(client: Client, pair: Encoded, steerings: Sequence[Direction]) -> np.ndarray:
    """[steerings, 2]: the log-probability for each token of the positive and the negative text."""
    variants = [[own.at(-1, onward=True)] if own else [] for own in steerings]
    texts = (pair.positive, pair.negative)
    (found,) = client.forward(Forward([Input(pair.prompt, texts, variants)], cache=Cache.PREFIX))
    return found.logprobs / list(map(len, texts))
