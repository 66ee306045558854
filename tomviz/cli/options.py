"""Arguments and options that several commands share."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from tomviz.belief.stories.story import Condition
from tomviz.engine.protocol import Dtype

Stories = Annotated[
    str,
    Argument(
        help="builtin, reworded, shortcuts, timelines, prose, bigtom, tomi, hi-tom, tombench, or a "
        "file."
    ),
]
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
Precision = Annotated[Dtype, Option(help="The smaller ones save memory.")]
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
