"""The command that scores a method on held-out data."""

from contextlib import nullcontext
from typing import Annotated

from typer import Argument, Option

from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.backends.protocol import Dtype
from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, showing_progress
from tomviz.data.dialogues import Split
from tomviz.evaluation import run
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.task import TASKS
from tomviz.reports.kinds import summarise
from tomviz.runtime.supervisor import Worker

_USUAL = "By default, probe on negotiations, dials for steering, and else direct."


def evaluate(
    task: Annotated[str, Argument(**options.one_of(TASKS))],
    method: Annotated[str | None, Option(**options.one_of(METHODS), help=_USUAL)] = None,
    model: options.PartModel = None,
    limit: Annotated[int | None, Option(min=1, help="Test on only N conversations.")] = None,
    service_model: Annotated[
        str | None, Option(help="Prompt this model of an OpenAI-compatible service.")
    ] = None,
    steps: Annotated[int | None, Option(min=1, max=10**6, help="Of fine-tuning.")] = None,
    train_on_fantom: Annotated[
        bool, Option("--train-on-fantom", help="Its authors ask for evaluation use only.")
    ] = False,
    by_layer: Annotated[
        bool, Option("--by-layer", help="On negotiationtom, score each layer and the controls.")
    ] = False,
    split: Annotated[Split, Option(help="Choose a strength on valid.")] = Split.TEST,
    strength: Annotated[float | None, Option(help="For steering. By default, Chat's.")] = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Score a method on held-out conversations, beside its controls. It resumes if stopped."""
    needs_decoder = method is not None and METHODS[method].needs(TASKS[task]) is Decoder
    spec = agent_options.spec_for(
        model, dtype, all_artifacts()[0], TASKS[task].scenario if needs_decoder else None
    )
    request = EvalRequest(
        task, spec, limit, method, by_layer, split, strength, steps, service_model, train_on_fantom
    )
    run.check_ready(request)
    loading = Worker(spec, ray=ray) if request.needs_worker else nullcontext()
    with loading as worker, showing_progress() as watch:
        result = run.evaluate(request, worker, watch)
    emit(json, *summarise(result))
