"""A steering method: how a reply's generation is changed, and the control that it must beat."""

from collections.abc import Callable
from dataclasses import dataclass

from tomviz.engine.protocol import Branch
from tomviz.errors import TomvizError
from tomviz.negotiation.steering.settings import SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker
from tomviz.registry import Registry

METHODS: Registry["SteeringMethod"] = Registry("steering method", "tomviz.negotiation.steering")
DEFAULT_METHOD = "dials"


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

    If it `has_strength`, a comparison chooses one on validation turns. If it `needs_adapters`, it
    is offered only on models with a LatentQA decoder. `about` is for a tooltip.
    """

    control: Treatment
    has_strength: bool = True
    needs_adapters: bool = False
    about: str = ""
    order: int = 99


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
