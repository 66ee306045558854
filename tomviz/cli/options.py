"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from tomviz.data.stories import Condition
from tomviz.results.study import Readout
from tomviz.serving.protocol import Dtype

Stories = Annotated[str, Argument(help="builtin, bigtom, or a file of stories.")]
Model = Annotated[str, Option(help="A Hugging Face model's name, or a local folder.")]
Precision = Annotated[Dtype, Option(help="bfloat16 halves the memory, and is slow on most CPUs.")]
Limit = Annotated[int | None, Option(min=1, help="Use only the first N stories.")]
ChosenCondition = Annotated[Condition, Option(help="Which of BigToM's conditions.")]
ChosenReadout = Annotated[Readout | None, Option(help="By default, the letter bias decides.")]
ServiceModel = Annotated[
    str | None, Option(help="Rewrite with this model of an OpenAI-compatible service.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
