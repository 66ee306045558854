"""What an agent can be steered to want, believe and do, whichever method steers it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tomviz.core.direction import MAX_STRENGTH
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.scenario import Scenario

DEFAULT_STRENGTH = 1.0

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


def labels_of(scenario: Scenario, intents: Iterable[Intent] = Intent) -> tuple[str, ...]:
    """All that an agent can be steered toward, each spelled like "intent:no-need"."""
    states = (f"{state}:{item}" for state in ("desire", "belief") for item in scenario.items)
    return (*states, *(f"intent:{intent}" for intent in intents))


@dataclass(frozen=True)
class SteeringSettings:
    """`belief` is the item that the agent takes the user to want most. Intents run from 0 to 1.

    A `strength` below 0 reverses every dial, which serves as a control.
    """

    desire: str | None = None
    belief: str | None = None
    intents: Mapping[Intent, float] = field(default_factory=dict)
    strength: float = DEFAULT_STRENGTH

    def __post_init__(self) -> None:
        if not abs(self.strength) <= MAX_STRENGTH:
            raise TomvizError(
                f"The strength must be from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}, "
                f"not {self.strength:g}."
            )

    @classmethod
    def of(cls, label: str, strength: float = DEFAULT_STRENGTH) -> "SteeringSettings":
        """With one label turned on."""
        kind, _, name = label.partition(":")
        if kind == "intent":
            return cls(intents={Intent(name): 1.0}, strength=strength)
        desire, belief = (name, None) if kind == "desire" else (None, name)
        return cls(desire, belief, strength=strength)

    @classmethod
    def typed(
        cls,
        scenario: Scenario,
        desire: str | None,
        belief: str | None,
        intents: Iterable[Intent],
        strength: float = DEFAULT_STRENGTH,
    ) -> "SteeringSettings":
        """From the items' names as a person typed them."""
        desire, belief = (scenario.find_item(name) if name else None for name in (desire, belief))
        return cls(desire, belief, dict.fromkeys(intents, 1.0), strength)

    @property
    def levels(self) -> dict[str, float]:
        """How far each label is turned on, for those that are."""
        levels = {f"intent:{intent}": level for intent, level in self.intents.items()}
        levels |= {f"desire:{self.desire}": 1.0} if self.desire else {}
        return levels | ({f"belief:{self.belief}": 1.0} if self.belief else {})
