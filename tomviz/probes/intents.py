"""Reading what a turn is meant to do."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit, logit

from tomviz.artifacts.kinds.probes import IntentProbe, Linear
from tomviz.data.dialogues import Dialogue, Intent
from tomviz.probes.features import Layers, by_layer
from tomviz.probes.ridge import fit_layers, folds_of

# F1 is highest at a threshold of half the F1 that can be reached (Lipton et al. 2014).
THRESHOLD = 0.35


def labels_of(dialogues: Iterable[Dialogue]) -> np.ndarray:
    """[turns, intents]"""
    turns = (turn for dialogue in dialogues for turn in dialogue.turns)
    return np.array([[intent in (turn.intents or ()) for intent in Intent] for turn in turns])


def fit_intents(dialogues: Sequence[Dialogue], features: Sequence[Layers]) -> IntentProbe:
    """It learns from those of `dialogues` that have intents."""
    labelled = [dialogue for dialogue in dialogues if dialogue.has_intents]
    layers = (own for d, own in zip(dialogues, features, strict=True) if d.has_intents)
    labels, folds = labels_of(labelled), folds_of(labelled, (len(d.turns) for d in labelled))
    fit = fit_layers(by_layer([f.turns for f in own] for own in layers), labels, folds)
    columns = [_logistic(fit.held_out, column) for column in labels.T]
    calibration = Linear(np.stack([w for w, _ in columns], 1), np.array([b for _, b in columns]))
    return IntentProbe(fit.probe, calibration)


def read_intents(probe: IntentProbe, features: Layers) -> np.ndarray:
    """Probabilities, [turns, intents]."""
    return expit(probe.calibration(probe.scores(np.hstack([f.turns for f in features]))))


def likely_intents(chances: np.ndarray) -> np.ndarray:
    """Every turn has at least one intent, if only no-intention, unless none has a chance."""
    return (chances > 0) & (chances >= np.minimum(chances.max(-1, keepdims=True), THRESHOLD))


def likeliest_set(chances: np.ndarray) -> list[Intent]:
    """The one set most likely to be exactly right. No-intention stands alone, or not at all."""
    odds = dict(zip(Intent, logit(chances.clip(1e-6, 1 - 1e-6)), strict=True))
    alone = odds.pop(Intent.NO_INTENTION)
    others = [i for i in odds if odds[i] > 0] or [max(odds, key=odds.__getitem__)]
    return others if sum(odds[intent] for intent in others) >= alone else [Intent.NO_INTENTION]


def _logistic(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    # Imported here because it is slow to load, and reading doesn't need it.
    from sklearn.linear_model import LogisticRegression

    # One made-up turn of each kind lets a small run fit an intent that it never met.
    padded = np.vstack([scores, np.tile(scores.mean(0), (2, 1))])
    fitted = LogisticRegression(C=100, max_iter=500).fit(padded, [*labels, False, True])
    return fitted.coef_[0], float(fitted.intercept_[0])
