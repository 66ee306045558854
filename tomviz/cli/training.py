"""The command that trains probes, agents, decoders and adapters."""

import os
from typing import Annotated

from typer import Argument, Option

from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.backends.protocol import Dtype
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.latentqa.aims import aim_of, aims_for
from tomviz.perspective.request import parse_layers
from tomviz.reports.kinds import summarise
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.scenarios.scenario import SCENARIOS
from tomviz.steering.settings import SteeringSettings
from tomviz.training import run
from tomviz.training.request import Trainable, requests_for

Limit = Annotated[int | None, Option(min=1, help="Use only the first N dialogues.")]


def train(
    part: Annotated[Trainable | None, Argument(help="By default, all of them.")] = None,
    model: options.PartModel = None,
    limit: Limit = None,
    steps: Annotated[
        int | None, Option(min=1, max=10**6, help="Of a decoder's or an adapter's training.")
    ] = None,
    rank: Annotated[int | None, Option(min=1, max=256, help="Of the LoRA that is trained.")] = None,
    layers: Annotated[str, Option(help="That a decoder reads, such as 5,16,23.")] = "",
    desire: options.Desire = None,
    belief: options.Belief = None,
    intent: options.Intents = None,
    question: Annotated[str | None, Option(help="About the agent, for an adapter.")] = None,
    answer: Annotated[str | None, Option(help="The answer that should become true.")] = None,
    scenario: options.ScenarioName = DEFAULT_SCENARIO.name,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Train a model's probes, agent, decoder and adapters. The same command resumes it."""
    artifacts, played, is_adapter = (
        all_artifacts()[0],
        SCENARIOS[scenario],
        part is Trainable.ADAPTER,
    )
    spec = options.spec_for(model, dtype, artifacts, is_adapter)
    labels = SteeringSettings.typed(played, desire, belief, intent or ()).levels
    aims = [aims_for(played)[label] for label in labels]
    if (question, answer) != (None, None):
        aims.append(aim_of(question or "", answer or ""))
    requests = requests_for(part, spec, limit, steps, rank, parse_layers(layers), aims, played)
    # Refuse a missing dataset or decoder before any model loads.
    for kind in dict.fromkeys(request.part for request in requests):
        run.dialogues_for(kind, limit, played)
    if is_adapter:
        find_trained(Decoder, spec.name, artifacts, scenario=played)
    if hasattr(os, "nice"):
        os.nice(5)  # a dashboard on the same machine goes first
    with Worker(spec, ray=ray) as worker, showing_progress() as watch:
        trained = {request.name: run.train(request, worker, watch) for request in requests}
    done = {name: summarise(artifact) for name, artifact in trained.items()}
    records = {name: record for name, (record, _) in done.items()}
    value = records if len(records) > 1 else records[requests[0].name]
    emit(json, value, [line for _, lines in done.values() for line in lines])
