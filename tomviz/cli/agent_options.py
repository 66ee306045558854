"""Options that the commands for an agent share. `serve` starts sooner without their imports."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from typer import Option

from tomviz.cli.options import one_of
from tomviz.concepts.collection import find_concept, is_known
from tomviz.concepts.result import Concept
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.latentqa.result import model_with_decoder
from tomviz.negotiation.scenarios.definitions import is_definition
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Scenario

Intents = Annotated[
    list[Intent] | None, Option(case_sensitive=False, help="What it does. May be repeated.")
]


def _scenario(name: str) -> str:
    return name if is_definition(name) else str(one_of(SCENARIOS)["parser"](name))


# A defined scenario has items of its own, so each command checks the name against the one in play.
_ITEMS = dict.fromkeys(item for scenario in SCENARIOS.values() for item in scenario.items)
_ITEM: dict[str, Any] = {"parser": lambda name: name.lower(), "metavar": f"[{'|'.join(_ITEMS)}]"}
Desire = Annotated[str | None, Option(**_ITEM, help="What the agent wants.")]
Belief = Annotated[str | None, Option(**_ITEM, help="What it believes you want.")]
SCENARIO: dict[str, Any] = {"parser": _scenario, "metavar": f"[{'|'.join(SCENARIOS)}|FILE.toml]"}
ScenarioName = Annotated[str, Option(**SCENARIO, help="What is negotiated over.")]


def spec_for(
    model: str | None, dtype: Dtype, results: Iterable[object], latent: Scenario | None
) -> ModelSpec:
    """The model that was named, or else the default, or one with a `latent` scenario's decoder."""
    usual = model_with_decoder(DEFAULT_MODEL, results, latent) if latent else DEFAULT_MODEL
    return ModelSpec(usual if model is None else model, dtype)


def strengths_of(
    steer: Iterable[str], model: str, results: Sequence[object]
) -> dict[Concept, float]:
    named = map(_name_and_strength, steer)
    return {find_concept(name, model, results): strength for name, strength in named}


def _name_and_strength(option: str) -> tuple[str, float]:
    """A name may have an equals sign of its own."""
    if "=" not in option:
        return option, 1
    name, _, number = option.rpartition("=")
    try:
        strength = float(number)
    except ValueError as error:
        if is_known(option):
            return option, 1
        raise TomvizError(f"The strength in {option!r} must be a number.") from error
    if is_known(option) and is_known(name):
        raise TomvizError(
            f"{option!r} is a concept, and so is {name!r}. Write {option + '=1'!r} for the first, "
            "or give the second by its id."
        )
    return (option, 1) if is_known(option) else (name, strength)
