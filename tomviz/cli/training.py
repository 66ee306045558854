"""The commands that train the negotiation parts and score them."""

import os
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from tomviz.cli import options, reports
from tomviz.cli.output import emit, showing_progress
from tomviz.data.dialogues import Split
from tomviz.errors import TomvizError
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.negotiation import training
from tomviz.negotiation.parts import part_for
from tomviz.negotiation.request import Part, TrainRequest
from tomviz.results.catalogue import all_results, load_result
from tomviz.results.scorecard import Task
from tomviz.serving.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.serving.supervisor import Worker

Limit = Annotated[int | None, Option(min=1, help="Use only the first N dialogues.")]


class Method(StrEnum):
    PROBE = "probe"
    DIALS = "dials"


def train(
    part: Annotated[Part | None, Argument(help="By default, all three.")] = None,
    model: options.Model = DEFAULT_MODEL,
    limit: Limit = None,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """Train a model's readers and agent. Stop it at any time: the same command resumes it."""
    spec = ModelSpec(model, dtype)
    requests = [TrainRequest(one, spec, limit) for one in ([part] if part else Part)]
    for request in requests:
        training.dialogues_for(request)  # refuse a missing dataset before any model loads
    if hasattr(os, "nice"):
        os.nice(5)  # a dashboard on the same machine goes first
    with Worker(spec) as worker, showing_progress() as watch:
        folders = {request.part: training.train(request, worker, watch) for request in requests}
    done = {name: reports.of_result(load_result(folder)) for name, folder in folders.items()}
    records = {name: record for name, (record, _) in done.items()}
    emit(json, records[part] if part else records, [x for _, own in done.values() for x in own])


def evaluate(
    task: Task,
    method: Annotated[Method | None, Option(help="dials for steering, else probe.")] = None,
    model: options.Model = DEFAULT_MODEL,
    limit: Limit = None,
    split: Annotated[Split, Option(help="Choose a strength on valid.")] = Split.TEST,
    strength: Annotated[float | None, Option(help="For steering. By default, Chat's.")] = None,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """Score a trained part on held-out dialogues, beside its controls. It resumes if stopped."""
    # Imported here because scikit-learn would slow every other command's start.
    from tomviz.evaluation.negotiation.run import evaluate

    own = Method.DIALS if task is Task.STEERING else Method.PROBE
    if method not in (None, own):
        raise TomvizError(f"The method for {task} is {own}, not {method}.")
    request = EvalRequest(task, ModelSpec(model, dtype), limit, split, strength)
    request.dialogues()
    part_for(request.part, request.model.name, all_results()[0])
    with Worker(request.model) as worker, showing_progress() as watch:
        card = evaluate(request, worker, watch)
    emit(json, *reports.of_result(card))
