"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from tomviz.backends.protocol import Dtype
from tomviz.data.dialogues import Intent, Item
from tomviz.data.stories import Condition

Stories = Annotated[str, Argument(help="builtin, bigtom, or a file of stories.")]
Model = Annotated[str, Option(help="A Hugging Face model's name, or a local folder.")]
PartModel = Annotated[
    str | None,
    Option(help="A Hugging Face model's name, or a local folder. By default, one that is trained."),
]
Desire = Annotated[Item | None, Option(case_sensitive=False, help="What the agent wants.")]
Belief = Annotated[Item | None, Option(case_sensitive=False, help="What it believes you want.")]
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
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
