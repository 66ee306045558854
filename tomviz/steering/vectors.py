"""What an agent can be steered to want, believe and do, and the vectors that steer it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tomviz.artifacts.kinds.agent import Agent
from tomviz.backends.protocol import Steering
from tomviz.data.dialogues import Intent, Item
from tomviz.errors import TomvizError

DIALS = (
    *(f"desire:{item}" for item in Item),
    *(f"belief:{item}" for item in Item),
    *(f"intent:{intent}" for intent in Intent),
)
DEFAULT_STRENGTH = 1.0
MAX_STRENGTH = 3.0

# How many times harder than in training each kind of dial pushes at strength 1. These were chosen
# on the default model's validation dialogues, as a trade of effect against fluency.
_GAINS = {"desire": 2.1, "belief": 2.1, "intent": 1.4}
# Alone, a desire often loses to "Good, how are you?". So it then leans away from small talk.
_VOICING = {Intent.DESCRIBE_NEED: 0.8, Intent.BUILD_RAPPORT: -0.8}

INTENT_PHRASES = {
    Intent.BUILD_RAPPORT: "make friendly small talk",
    Intent.CALLOUT_FAIRNESS: "call out what is unfair",
    Intent.DESCRIBE_NEED: "explain a need",
    Intent.DISCOVER_PREFERENCE: "ask what the other wants",
    Intent.NO_INTENTION: "just offer or agree",
    Intent.NO_NEED: "say what isn't needed",
    Intent.PROMOTE_COORDINATION: "propose a trade",
    Intent.SHOW_EMPATHY: "show sympathy",
    Intent.UNDERMINE_REQUIREMENTS: "question the other's need",
}


@dataclass(frozen=True)
class SteeringSettings:
    """`belief` is what the agent takes the user to want most. Intents are turned from 0 to 1."""

    desire: Item | None = None
    belief: Item | None = None
    intents: Mapping[Intent, float] = field(default_factory=dict)
    strength: float = DEFAULT_STRENGTH

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise TomvizError(
                f"The strength must be from 0 to {MAX_STRENGTH:g}, not {self.strength:g}."
            )

    @classmethod
    def of(cls, label: str, strength: float = DEFAULT_STRENGTH) -> "SteeringSettings":
        """With one of DIALS turned on."""
        kind, _, name = label.partition(":")
        if kind == "intent":
            return cls(intents={Intent(name): 1.0}, strength=strength)
        desire, belief = (Item(name), None) if kind == "desire" else (None, Item(name))
        return cls(desire, belief, strength=strength)

    @property
    def levels(self) -> dict[str, float]:
        """How far each of DIALS is turned, for those that are."""
        levels = {f"intent:{intent}": level for intent, level in self.intents.items()}
        levels |= {f"desire:{self.desire}": 1.0} if self.desire else {}
        return levels | ({f"belief:{self.belief}": 1.0} if self.belief else {})

    def steering(self, agent: Agent) -> Steering:
        voiced = replace(self, intents=self.intents or (_VOICING if self.desire else {}))
        pushes = [
            _GAINS[name.partition(":")[0]] * level * agent.dials[name]
            for name, level in voiced.levels.items()
        ]
        if not (pushes and self.strength):
            return {}
        push = self.strength * np.sum(pushes, axis=0)
        return dict(zip(agent.manifest.recipe.dial_layers, push, strict=True))

    def instruction(self, speaker: str) -> str:
        """The same settings as a line for the script, for the comparison with prompting."""
        parts = [f"needs {self.desire} most and will ask for it"] if self.desire else []
        parts += [f"thinks the other needs {self.belief} most"] if self.belief else []
        parts += [f"will {INTENT_PHRASES[i]}" for i, level in self.intents.items() if level]
        return f"({speaker} {' and '.join(parts)}.)\n" if parts else ""


def random_like(steering: Steering, seed: int) -> Steering:
    """The control: as long a vector at each layer, in a random direction."""
    draws = np.random.default_rng(seed)
    return {
        layer: (noise * np.linalg.norm(vector) / np.linalg.norm(noise)).astype(np.float32)
        for layer, vector in steering.items()
        for noise in [draws.normal(size=vector.shape)]
    }
