"""Probes for whether an answer is what the character believes, and for whether it is true.

A story gives four examples, which are each answer after each ending. Read at the answer's last
token, the two labels are independent of each other, and chance is a half for both.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tomviz.backends.forward_protocol import EVERY, Cache, Forward, Input, Site
from tomviz.data.stories import Story
from tomviz.intervals import Estimate, rate, resampled
from tomviz.perspective.endings import Ending
from tomviz.perspective.folds import assign_folds
from tomviz.runtime.client import Client

TARGETS = ("belief", "world")

_IS_NOTICED, _IS_NEW = np.array(list(product([False, True], [True, False]))).T
_PENALTIES = np.logspace(0, 5, 6)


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
    split = PredefinedSplit(assign_folds(len(stories), seed=0).repeat(4))
    noticed, new = np.tile(_IS_NOTICED, len(stories)), np.tile(_IS_NEW, len(stories))
    labels = np.c_[noticed == new, new]
    both = np.c_[labels, np.random.default_rng(0).permutation(labels)]
    words = _by_words(stories, noticed, new, split) == labels
    probe = make_pipeline(StandardScaler(), RidgeCV(_PENALTIES, alpha_per_target=True))
    rows = []
    for layer in range(examples.shape[2]):
        features = examples[:, :, layer].reshape(len(labels), -1).astype(float)
        right = (cross_val_predict(probe, features, both - 0.5, cv=split) > 0) == both
        columns = np.c_[right, words].T
        named = zip(product(("probe", "shuffled", "words"), TARGETS), columns, strict=True)
        rows += [
            {"target": target, "method": method, "layer": layer, **vars(_accuracy(own))}
            for (method, target), own in named
        ]
    return pd.DataFrame(rows)


def _by_words(
    stories: Sequence[Story], noticed: np.ndarray, new: np.ndarray, split: PredefinedSplit
) -> np.ndarray:
    """The baseline is given the rule: a character believes the new state if they noticed."""
    texts = [
        pair for s in stories for pair in product((s.missed, s.noticed), s.true_belief.choices)
    ]
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+")
    classifier = make_pipeline(words, LogisticRegression(C=10))
    seems_noticed, seems_new = (
        cross_val_predict(classifier, own, truth, cv=split)
        for own, truth in zip(zip(*texts, strict=True), (noticed, new), strict=True)
    )
    return np.c_[seems_noticed == seems_new, seems_new]


def _accuracy(right: np.ndarray) -> Estimate:
    """Stories are resampled whole, unless all score alike, which would claim certainty."""
    each = right.reshape(-1, 4).mean(1)
    return resampled(each) if np.ptp(each) else rate(each)
