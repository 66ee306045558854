"""Steering by the agent's learned vectors. The control adds as much in a random direction."""

from dataclasses import replace

from tomviz.artifacts.kinds.agent import Agent
from tomviz.backends.protocol import Branch, Steering
from tomviz.core.direction import Direction
from tomviz.steering.method import DEFAULT_METHOD, METHODS, SteeringMethod, Treatment
from tomviz.steering.settings import DEFAULT_STRENGTH as DEFAULT_STRENGTH
from tomviz.steering.settings import SteeringSettings
from tomviz.steering.speaker import Speaker


def vectors_for(settings: SteeringSettings, agent: Agent) -> Direction:
    """What to add to the residual stream at each of the agent's layers."""
    gains = agent.manifest.gains
    if settings.desire and not settings.intents:
        settings = replace(settings, intents=gains.with_desire)
    layers = agent.manifest.recipe.dial_layers
    dials = (
        gains.of(label) * level * Direction(dict(zip(layers, agent.vectors[label], strict=True)))
        for label, level in settings.levels.items()
    )
    return settings.strength * sum(dials, Direction())


def random_like(steering: Steering, seed: int) -> Direction:
    return Direction(steering).random_like(seed)


def add_vectors(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    return replace(plain, steering=vectors_for(settings, speaker.agent))


def add_random(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    return replace(plain, steering=vectors_for(settings, speaker.agent).random_like(plain.seed))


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
