"""Probes for whether an answer is what the character believes, and for whether it is true.

A story gives four examples, which are each answer after each ending. Read at the answer's last
token, the two labels are independent of each other, and chance is a half for both.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from tomviz.belief.endings import Ending
from tomviz.belief.stories.story import Story
from tomviz.belief.survey import assign_folds
from tomviz.core import probe
from tomviz.core.sites import EVERY, Site
from tomviz.engine.client import Client
from tomviz.engine.forward import Cache, Forward, Input

TARGETS = ("belief", "world")

_IS_NOTICED, _IS_NEW = np.array(list(product([False, True], [True, False]))).T


def examples_of(client: Client, endings: Mapping[str, Ending]) -> np.ndarray:
    """[4, layers, width], from a story's endings with whole answers."""
    prompts = (endings[name].prompt for name in ("missed", "noticed"))
    inputs = [Input(prompt.ids + tail) for prompt in prompts for tail in prompt.tails[:2]]
    found = client.forward(Forward(inputs, Site(EVERY), cache=Cache.PREFIX))
    return np.stack([own.activations[0, :, 0] for own in found])


def probe_layers(stories: Sequence[Story], examples: np.ndarray) -> pd.DataFrame:
    """Held-out accuracy by layer, beside shuffled labels and the words alone.

    `examples` is [stories, 4, layers, width]. A story's examples stay together in one fold.
    """
    groups, folds = np.arange(len(stories)).repeat(4), assign_folds(len(stories), seed=0).repeat(4)
    noticed, new = np.tile(_IS_NOTICED, len(stories)), np.tile(_IS_NEW, len(stories))
    texts = np.array(
        [pair for s in stories for pair in product((s.missed, s.noticed), s.true_belief.choices)]
    )
    seems_noticed = probe.held_out(_fit_words, texts[:, 0], noticed, folds)
    seems_new = probe.held_out(_fit_words, texts[:, 1], new, folds)
    x, labels = examples.reshape(-1, *examples.shape[2:]), _targets(noticed, new)
    words = _targets(seems_noticed, seems_new)
    table = probe.accuracies(probe.RULES["ridge"], x, labels, folds, groups, words=words)
    return table.assign(target=[TARGETS[at] for at in table["target"]])


def _targets(noticed: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A character believes the new state if they noticed. The words alone are given this rule."""
    return np.c_[noticed == new, new]


def _fit_words(texts: np.ndarray, labels: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    words = probe.tfidf(texts, ngram_range=(1, 2), token_pattern=r"\S+")
    fitted = probe.logistic(words.transform(texts), labels, C=10)
    return lambda others: fitted(words.transform(others)) > 0
