"""A steering method: how a reply's generation is changed, and the control that it must beat."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tomviz.artifacts.kinds.agent import Agent
from tomviz.backends.protocol import Branch
from tomviz.errors import TomvizError
from tomviz.registry import Registry
from tomviz.steering.adapters import AdapterSet
from tomviz.steering.settings import SteeringSettings

METHODS: Registry["SteeringMethod"] = Registry("steering method", "tomviz.steering")
DEFAULT_METHOD = "dials"


@dataclass(frozen=True)
class Speaker:
    """What was trained for the model. `own` has the ids of the user's adapters to turn on."""

    agent: Agent
    adapters: AdapterSet = field(default_factory=AdapterSet)
    own: tuple[str, ...] = ()


@dataclass(frozen=True)
class Treatment:
    """One way to generate a reply. Its `name` is stored, and its `phrase` fits in a sentence.

    `apply` is given the plain reply's branch, and returns it with other lines, vectors or LoRAs.
    """

    name: str
    title: str
    phrase: str
    apply: Callable[[Branch, SteeringSettings, Speaker], Branch]


@dataclass(frozen=True, kw_only=True)
class SteeringMethod(Treatment):
    """Its `control` disturbs the model as much, with nothing of the settings' meaning.

    If it `has_strength`, a comparison chooses one on validation turns. If it `needs_adapters`, each
    label that it is asked for has one in the Speaker by then. `about` is for a tooltip.
    """

    control: Treatment
    has_strength: bool = True
    needs_adapters: bool = False
    about: str = ""
    order: int = 99

    def adapters_for(self, settings: SteeringSettings) -> list[str]:
        """The labels whose adapters it needs for those settings."""
        is_needed = self.needs_adapters and settings.strength > 0
        return [label for label, level in settings.levels.items() if is_needed and level]


PLAIN = Treatment("plain", "Plain", "the plain agent", lambda plain, *_: plain)


def treatments() -> dict[str, Treatment]:
    """Every method, then every control, and last the plain agent."""
    controls = sorted((method.control for method in METHODS.values()), key=lambda one: one.name)
    named: dict[str, Treatment] = {}
    for one in (*METHODS.values(), *controls, PLAIN):
        if named.setdefault(one.name, one) is not one:
            raise TomvizError(f"Two steering methods or controls are called {one.name!r}.")
    return named


def title_of(name: str) -> str:
    """A stored name stands for itself if the plugin that gave it a title isn't loaded."""
    return found.title if (found := treatments().get(name)) else name


def phrase_of(name: str) -> str:
    return found.phrase if (found := treatments().get(name)) else name
