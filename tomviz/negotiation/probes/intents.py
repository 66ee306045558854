"""Reading what a turn is meant to do."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit, logit

from tomviz.core.probe import logistic
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.probes.features import Layers, fit_layers
from tomviz.negotiation.probes.result import IntentProbe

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
    labels = labels_of(labelled)
    probe, held_out = fit_layers(labelled, ([f.turns for f in own] for own in layers), labels)
    # One made-up turn of each kind lets a small run fit an intent that it never met.
    scores = np.vstack([*held_out, np.tile(np.vstack(held_out).mean(0), (2, 1))])
    padded = np.vstack([labels, np.tile([[False], [True]], len(Intent))])
    return IntentProbe(probe, logistic(scores, padded, C=100, max_iter=500))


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
