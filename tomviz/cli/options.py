"""Arguments and options that several commands share."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from tomviz.artifacts.kinds.concept import Concept
from tomviz.artifacts.lookup import model_with_decoder
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.concepts.collection import find_concept
from tomviz.data.dialogues import Intent
from tomviz.data.scenario_files import is_definition
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.scenarios.scenario import SCENARIOS, Scenario

Stories = Annotated[str, Argument(help="builtin, reworded, bigtom, or a file of stories.")]
Columns = Annotated[
    str | None, Option(help="What a file's columns hold, such as story=1,question=2,answer=Gold.")
]
Model = Annotated[str, Option(help="A Hugging Face model's name, or a local folder.")]
PartModel = Annotated[
    str | None,
    Option(help="A Hugging Face model's name, or a local folder. By default, one that is trained."),
]
Adapter = Annotated[
    str | None, Option(help="belief for the taught model, such an adapter's id, or a PEFT folder.")
]
Intents = Annotated[
    list[Intent] | None, Option(case_sensitive=False, help="What it does. May be repeated.")
]
Precision = Annotated[Dtype, Option(help="The smaller ones save memory, and are meant for GPUs.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the model on this Ray cluster's nodes.")
]
Limit = Annotated[int | None, Option(min=1, help="Use only the first N stories.")]
ChosenCondition = Annotated[Condition, Option(help="Which of BigToM's conditions.")]
ServiceModel = Annotated[
    str | None, Option(help="Rewrite with this model of an OpenAI-compatible service.")
]
Layers = Annotated[str | None, Option(help="Such as 3,7. By default, every layer.")]
Steer = Annotated[
    list[str] | None,
    Option(metavar="CONCEPT[=STRENGTH]", help="Steer by a concept. May be repeated."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]


def one_of(choices: Iterable[str]) -> dict[str, Any]:
    """The settings of an option or argument that takes a name from a registry, in any case."""

    def parse(name: str) -> str:
        if found := next((known for known in choices if known.lower() == name.lower()), None):
            return found
        raise BadParameter(f"{name!r} is not one of {', '.join(map(repr, choices))}.")

    return {"parser": parse, "metavar": f"[{'|'.join(choices)}]"}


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
    model: str | None, dtype: Dtype, artifacts: Iterable[object], latent: Scenario | None
) -> ModelSpec:
    """The model that was named, or else the default, or one with a `latent` scenario's decoder."""
    usual = model_with_decoder(DEFAULT_MODEL, artifacts, latent) if latent else DEFAULT_MODEL
    return ModelSpec(usual if model is None else model, dtype)


def strengths_of(
    steer: Iterable[str], model: str, artifacts: Sequence[object]
) -> dict[Concept, float]:
    strengths = {}
    for one in steer:
        name, strength = one.rsplit("=", 1) if "=" in one else (one, "1")
        try:
            strengths[find_concept(name.strip(), model, artifacts)] = float(strength)
        except ValueError as error:
            raise TomvizError(f"The strength in {one!r} must be a number.") from error
    return strengths
