"""A linear probe, the rules that fit one, and the cross-validation that brings its controls.

Scikit-learn is slow to import and reading doesn't need it, so each rule imports it as it runs.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
import scipy
from numpy.typing import ArrayLike
from safetensors import SafetensorError, safe_open

from tomviz.core.direction import Direction
from tomviz.core.intervals import Estimate, rate, resampled
from tomviz.errors import TomvizError
from tomviz.storage import write_atomically

METHODS = {"probe": "The probe", "shuffled": "Shuffled labels", "words": "Words alone"}

_FORMAT = "1"
_FOLDS = 5
_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)  # for each unit of width
_EACH_SIDE = 3.0  # the log-odds that a mass-mean probe gives the mean of either side


@dataclass(frozen=True, eq=False)
class Probe:
    """Scores are `activations @ weights + bias`, with `weights` [width] or [width, outputs].

    Of two `classes`, a score above 0 favours the second. With more, each has a score of its own.
    """

    weights: np.ndarray
    bias: np.ndarray
    classes: tuple[Any, ...] = field(default=(), kw_only=True)

    def __call__(self, activations: Any) -> np.ndarray:
        if (shape := np.shape(activations))[-1:] != self.weights.shape[:1]:
            raise TomvizError(
                f"This probe reads activations of width {len(self.weights)}, not of shape {shape}."
            )
        return activations @ self.weights + self.bias

    def __repr__(self) -> str:
        return f"<Probe of width {len(self.weights)} for {list(self.classes) or 'scores'}>"

    def predict(self, activations: Any) -> np.ndarray:
        """The class that each activation's scores favour."""
        scores = self(activations)
        chosen = scores > 0 if len(self.classes) == 2 else scores.argmax(-1)
        return np.array(self.classes)[chosen.astype(int)]

    def direction(self, layer: int) -> Direction:
        """Towards the second class, at the layer that the probe reads, and of length 1."""
        if self.weights.ndim != 1 or not self.weights.any():
            raise TomvizError("Only a probe that tells two labels apart has one direction.")
        return Direction({layer: self.weights / np.linalg.norm(self.weights)})

    @staticmethod
    def fit(
        activations: ArrayLike,
        labels: ArrayLike,
        rule: str = "ridge",
        components: int | None = None,
    ) -> "Probe":
        """On one layer, [rows, width]. The `rule` is "ridge", "logistic" or "mass-mean".

        With `components`, it is fitted on that many principal components.
        """
        x, y = _examples(activations, labels)
        if x.shape[1] > 1:
            raise TomvizError(
                f"A probe reads one layer, and these are {x.shape[1]}. Pick one, as "
                "`activations[:, 0]` does, or compare them with `Probe.cross_validate`."
            )
        return classifier(_named(rule, components), x[:, 0], y)

    @staticmethod
    def cross_validate(
        activations: ArrayLike,
        labels: ArrayLike,
        rule: str = "ridge",
        components: int | None = None,
        *,
        groups: ArrayLike | None = None,
        texts: Iterable[str] | None = None,
        layers: Sequence[int] | None = None,
    ) -> pd.DataFrame:
        """Held-out accuracy on [rows, layers, width], with a row for each layer and method.

        The controls are shuffled labels and, given `texts`, the same rule on their words alone.
        The rows of one group share a fold, and count as one in the 95% interval.
        """
        x, y = _examples(activations, labels)
        fit = _named(rule, components)
        ids = np.arange(len(y)) if groups is None else _column("groups", groups, len(y))
        names = np.arange(x.shape[1]) if layers is None else _column("layers", layers, x.shape[1])
        folds, words = _stratified_folds(y, ids), None
        if texts is not None:
            words = guesses(fit, word_counts(_column("texts", texts, len(y))), y, folds)
        table = accuracies(fit, x, y, folds, groups=ids, words=words)
        return table.drop(columns="target").assign(layer=names[table["layer"]])

    def save(self, path: str | PathLike[str]) -> None:
        """As safetensors, with its classes as JSON in the metadata."""
        tensors = {name: np.array(getattr(self, name), order="C") for name in ("weights", "bias")}
        about = {"tomviz_format": _FORMAT, "classes": json.dumps(self.classes)}
        write_atomically(Path(path).expanduser().absolute(), safetensors.numpy.save(tensors, about))

    @staticmethod
    def load(path: str | PathLike[str]) -> "Probe":
        try:
            with safe_open(Path(path).expanduser(), "numpy") as file:
                about = file.metadata() or {}
                if about.get("tomviz_format", _FORMAT) != _FORMAT:
                    raise TomvizError("This probe was saved by a newer tomviz. Upgrade it.")
                weights, bias = file.get_tensor("weights"), file.get_tensor("bias")
            return Probe(weights, bias, classes=tuple(json.loads(about["classes"])))
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise TomvizError(f"Can't read {path} as a saved probe: {error}") from error


Rule = Callable[[Any, np.ndarray], Probe]
"""From [rows, width] and each row's class, counted from 0. Two classes may have many targets."""


def mass_mean(x: np.ndarray, y: np.ndarray) -> Probe:
    """It cuts halfway between the mean of a class and the mean of the rest."""
    has = _indicators(y).astype(x.dtype)
    positive, negative = (x.T @ side / side.sum(0) for side in (has, 1 - has))
    squared = ((positive - negative) ** 2).sum(0)
    weights = 2 * _EACH_SIDE * (positive - negative) / np.where(squared, squared, 1)
    return Probe(weights, -(weights * (positive + negative)).sum(0) / 2)


def ridge(x: np.ndarray, targets: ArrayLike, penalties: ArrayLike, **settings: Any) -> Probe:
    """A regression on any numbers, with the penalty that is best on each row left out."""
    from sklearn.linear_model import RidgeCV

    fitted = RidgeCV(penalties, **settings).fit(x, targets)
    return Probe(fitted.coef_.T, fitted.intercept_)


def ridge_by_folds(
    features: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> tuple[Probe, np.ndarray]:
    """A standardised regression for many wide rows, and each row's held-out scores.

    The penalty is the best on `folds`, each of which is multiplied out only once.
    """
    centre, scale, offset = features.mean(0), features.std(0) + 1e-6, targets.mean(0)
    x = ((features - centre) / scale).astype(np.float32)
    y = (targets - offset).astype(np.float32)
    masks = [folds == fold for fold in np.unique(folds)]
    grams = [(rows := x[mask]).T @ rows for mask in masks]
    gram, moment = sum(grams[1:], grams[0]), x.T @ y

    def solve(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
        damped = gram.copy()
        damped[np.diag_indices_from(damped)] += penalty * x.shape[1]
        factor = scipy.linalg.cho_factor(damped.T, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, moment, check_finite=False)

    scores = np.zeros((len(_PENALTIES), *y.shape), np.float32)
    for mask, own in zip(masks, grams, strict=True):
        rest = (gram - own, moment - x[mask].T @ y[mask])
        for i, penalty in enumerate(_PENALTIES):
            scores[i, mask] = x[mask] @ solve(*rest, penalty)
    best = int(((scores - y) ** 2).mean((1, 2)).argmin())
    weights = solve(gram, moment, _PENALTIES[best]) / scale[:, None]
    return Probe(weights, offset - centre @ weights), scores[best] + offset


def logistic(x: Any, y: np.ndarray, **settings: Any) -> Probe:
    """Its scores are log-odds. The `settings` are scikit-learn's."""
    from sklearn.linear_model import LogisticRegression

    if y.ndim == 2:
        each = [logistic(x, column, **settings) for column in y.T]
        return Probe(np.stack([p.weights for p in each], 1), np.array([p.bias for p in each]))
    fitted = LogisticRegression(**settings).fit(x, y)
    outputs = 0 if len(fitted.classes_) == 2 else slice(None)
    return Probe(fitted.coef_[outputs].T, fitted.intercept_[outputs])


def principal_components(x: np.ndarray, most: int) -> Probe:
    """The map to the first of them, each with a variance of 1. It needs no labels."""
    from sklearn.decomposition import PCA

    with np.errstate(invalid="ignore"):  # rows that are all alike have no variance to share out
        pca = PCA(min(most, max(min(x.shape) - 1, 1)), random_state=0).fit(x)
    spread = np.maximum(np.sqrt(pca.explained_variance_), np.finfo(pca.components_.dtype).eps)
    return Probe(pca.components_.T / spread, -pca.mean_ @ pca.components_.T / spread)


def tfidf(texts: Iterable[str], **settings: Any) -> Any:
    """The words alone, to stand in for activations. It is scikit-learn's, fitted to `texts`."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(**{"token_pattern": r"\w+|[^\w\s]", **settings}).fit(texts)


def word_counts(texts: Any) -> np.ndarray:
    """[texts, words], for the commonest words."""
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise TomvizError("Each of `texts` must be a string with some words in it.")
    return tfidf(texts, max_features=5000).transform(texts).toarray()


def classifier(rule: Rule, x: Any, labels: np.ndarray) -> Probe:
    """The rule's probe, with the labels as its classes. A lone class is always predicted."""
    classes, y = np.unique(labels, return_inverse=True)
    constant = Probe(np.zeros((x.shape[1], 1)), np.zeros(1))
    probe = rule(x, y.reshape(labels.shape)) if len(classes) > 1 else constant
    return replace(probe, classes=tuple(classes.tolist()))


def held_out(fit: Callable[..., Any], x: np.ndarray, y: np.ndarray, folds: np.ndarray) -> Any:
    """What each row is given by the function that `fit` returns for the other folds."""
    parts = [fit(x[folds != own], y[folds != own])(x[folds == own]) for own in np.unique(folds)]
    return np.concatenate(parts)[folds.argsort(kind="stable").argsort()]


def guesses(rule: Rule, x: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's held-out class."""
    return held_out(lambda *examples: classifier(rule, *examples).predict, x, labels, folds)


def accuracies(
    rule: Rule,
    activations: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    groups: np.ndarray | None = None,
    shuffled: np.ndarray | None = None,
    words: np.ndarray | None = None,
) -> pd.DataFrame:
    """A row for each layer of [rows, layers, width], method, and column of `labels`.

    `shuffled` are the control's labels, and `words` the held-out guesses from the words alone.
    """
    shuffled = np.random.default_rng(0).permutation(labels) if shuffled is None else shuffled
    rows = []
    for layer, x in enumerate(activations.swapaxes(0, 1)):
        rights = [guesses(rule, x, own, folds) == own for own in (labels, shuffled)]
        rights += [] if words is None else [words == labels]
        rows += [
            {"target": target, "layer": layer, "method": method, **vars(_accuracy(own, groups))}
            for method, right in zip(METHODS, rights, strict=False)
            for target, own in enumerate(right.reshape(len(right), -1).T)
        ]
    return pd.DataFrame(rows)


def _accuracy(right: np.ndarray, groups: np.ndarray | None) -> Estimate:
    """Groups are resampled whole, unless all score alike, which would claim certainty."""
    each = right if groups is None else pd.Series(right).groupby(groups).mean().to_numpy()
    return resampled(each) if len(each) < len(right) and np.ptp(each) else rate(each)


def _indicators(y: np.ndarray) -> np.ndarray:
    return y == 1 if y.max() == 1 else y[:, None] == np.arange(y.max() + 1)


def _ridge_on_classes(x: np.ndarray, y: np.ndarray) -> Probe:
    return ridge(x, _indicators(y) - 0.5, np.logspace(0, 5, 6), alpha_per_target=True)


def standardised(rule: Rule, x: np.ndarray, y: np.ndarray) -> Probe:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(x := x.astype(float))
    probe = rule(scaler.transform(x), y)
    weights = (probe.weights.T / scaler.scale_).T
    return Probe(weights, probe.bias - scaler.mean_ @ weights)


def _reduced(rule: Rule, components: int, x: np.ndarray, y: np.ndarray) -> Probe:
    # Whitening would make rounding errors as loud as the components that the rows really have.
    rank = np.linalg.matrix_rank(x - x.mean(0))
    reduce = principal_components(x, max(min(components, int(rank)), 1))
    probe = rule(reduce(x), y)
    return Probe(reduce.weights @ probe.weights, probe(reduce.bias))


RULES: Mapping[str, Rule] = {
    "ridge": partial(standardised, _ridge_on_classes),
    "logistic": partial(standardised, partial(logistic, C=0.1, max_iter=1000)),
    "mass-mean": mass_mean,
}


def _named(rule: str, components: int | None) -> Rule:
    if not (isinstance(rule, str) and rule in RULES):
        raise TomvizError(f"A probe's rule is one of {', '.join(RULES)}, not {rule!r}.")
    if components is None:
        return RULES[rule]
    if not (isinstance(components, int | np.integer) and components > 0):
        raise TomvizError(f"`components` must be a whole number above 0, not {components!r}.")
    return partial(_reduced, RULES[rule], components)


def _examples(activations: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """[rows, layers, width], and a label for each row."""
    try:
        x = np.asarray(activations, float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TomvizError(f"`activations` must be an array of numbers: {error}") from error
    if x.ndim not in (2, 3) or not x.size:
        raise TomvizError(
            f"Give activations [rows, width] or [rows, layers, width], not {x.shape}."
        )
    if not np.isfinite(x).all():
        raise TomvizError("Some of the activations are infinite or NaN.")
    y = _column("labels", labels, len(x))
    if y.dtype.kind not in "biufU" or (y.dtype.kind == "f" and (y % 1).any()):
        raise TomvizError("Labels name classes, so they must be words, whole numbers or booleans.")
    if len(set(y)) < 2:
        raise TomvizError(f"Every label is {y[0].item()!r}, and a probe needs two that differ.")
    return x.reshape(len(x), -1, x.shape[-1]), y


def _column(name: str, values: Any, count: int) -> np.ndarray:
    own = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if any(map(np.ndim, own)) or pd.isna(own).any():
        raise TomvizError(f"Each of `{name}` must be a single value, and none may be missing.")
    if len(own) != count:
        raise TomvizError(f"The activations need {count} {name}, and there are {len(own)}.")
    return np.array(own)


def _stratified_folds(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Groups with the same labels are dealt out in turn, so that each fold gets its share."""
    table = pd.DataFrame({"label": labels, "group": groups}).drop_duplicates()
    if (counts := table["label"].value_counts()).min() < 2:
        raise TomvizError(
            f"Only one row or group has the label {counts.index[-1]}, so it can't be both learned "
            "and held out."
        )
    kinds = table.sort_values("label").groupby("group")["label"].agg(tuple)
    dealt = kinds.sample(frac=1, random_state=0).sort_values(kind="stable").index
    return dealt.get_indexer(pd.Index(groups)) % _FOLDS
