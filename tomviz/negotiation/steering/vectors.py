"""Direction by the agent's learned vectors. The control adds as much in a random direction."""

from dataclasses import replace

from tomviz.core.direction import Direction
from tomviz.engine.protocol import Branch
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.steering.method import DEFAULT_METHOD, METHODS, SteeringMethod, Treatment
from tomviz.negotiation.steering.settings import DEFAULT_STRENGTH as DEFAULT_STRENGTH
from tomviz.negotiation.steering.settings import SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker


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
