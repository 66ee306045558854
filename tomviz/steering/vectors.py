"""Steering by the agent's learned vectors. The control adds as much in a random direction."""

from dataclasses import replace

import numpy as np

from tomviz.artifacts.kinds.agent import Agent
from tomviz.backends.protocol import Branch, Steering
from tomviz.steering.method import DEFAULT_METHOD, METHODS, SteeringMethod, Treatment
from tomviz.steering.settings import DEFAULT_STRENGTH as DEFAULT_STRENGTH
from tomviz.steering.settings import SteeringSettings
from tomviz.steering.speaker import Speaker


def vectors_for(settings: SteeringSettings, agent: Agent) -> Steering:
    """What to add to the residual stream at each of the agent's layers."""
    gains = agent.manifest.gains
    if settings.desire and not settings.intents:
        settings = replace(settings, intents=gains.with_desire)
    scaled = [
        gains.of(label) * level * agent.vectors[label] for label, level in settings.levels.items()
    ]
    if not scaled:
        return {}
    total = settings.strength * np.sum(scaled, axis=0)
    return dict(zip(agent.manifest.recipe.dial_layers, total, strict=True))


def random_like(steering: Steering, seed: int) -> Steering:
    """As long a vector at each layer, in a random direction."""
    draws = np.random.default_rng(seed)
    return {
        layer: (noise * np.linalg.norm(vector) / np.linalg.norm(noise)).astype(np.float32)
        for layer, vector in steering.items()
        for noise in [draws.normal(size=vector.shape)]
    }


def add_vectors(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    return replace(plain, steering=vectors_for(settings, speaker.agent))


def add_random(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    return replace(plain, steering=random_like(vectors_for(settings, speaker.agent), plain.seed))


RANDOM_DIRECTION = Treatment("random", "Random direction", "a random direction", add_random)
VECTORS = SteeringMethod(
    DEFAULT_METHOD,
    "Dials",
    "dial steering",
    add_vectors,
    control=RANDOM_DIRECTION,
    about="Dials add learned vectors to the activations.",
    order=1,
)
METHODS.add(VECTORS)
