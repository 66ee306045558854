"""The command that trains probes, agents, decoders and adapters."""

import os
from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

from tomviz.belief.request import parse_layers
from tomviz.belief.rewrite.run import RewriterRequest, train_rewriter
from tomviz.belief.teaching.run import BeliefRequest, train_belief
from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, showing_progress
from tomviz.engine.protocol import Dtype
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.latentqa.aims import aim_of, aims_for
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts import run
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, requests_for
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.negotiation.steering import SteeringSettings
from tomviz.negotiation.teaching.run import NegotiatorRequest, train_negotiator
from tomviz.store.catalogue import all_results

_USUAL_PARTS = "By default, all but belief, negotiator and rewriter."
_TAUGHT: dict[str, tuple[Any, Any]] = {
    BeliefRequest.kind: (BeliefRequest, train_belief),
    NegotiatorRequest.kind: (NegotiatorRequest, train_negotiator),
    RewriterRequest.kind: (RewriterRequest, train_rewriter),
}

Limit = Annotated[int | None, Option(min=1, help="Use only the first N dialogues.")]


def train(
    part: Annotated[
        str | None,
        Argument(**options.one_of([*Trainable, *_TAUGHT]), help=_USUAL_PARTS),
    ] = None,
    model: options.PartModel = None,
    limit: Limit = None,
    steps: Annotated[
        int | None, Option(min=1, max=10**6, help="Of a decoder's or an adapter's training.")
    ] = None,
    rank: Annotated[int | None, Option(min=1, max=256, help="Of the LoRA that is trained.")] = None,
    layers: Annotated[str, Option(help="That a decoder reads, such as 5,16,23.")] = "",
    light: Annotated[
        bool, Option("--light", help="A decoder that a laptop can train on a larger model.")
    ] = False,
    desire: agent_options.Desire = None,
    belief: agent_options.Belief = None,
    intent: agent_options.Intents = None,
    question: Annotated[str | None, Option(help="About the agent, for an adapter.")] = None,
    answer: Annotated[str | None, Option(help="The answer that should become true.")] = None,
    scenario: agent_options.ScenarioName = DEFAULT_SCENARIO.name,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Train a model's probes, agent, decoder and adapters, or teach it a skill. It resumes."""
    if part in _TAUGHT:
        if limit or layers or light or desire or belief or intent or question or answer:
            raise TomvizError("That is taught on generated lessons. Set only --steps or --rank.")
        request, teach = _TAUGHT[part]
        usual = request().model
        teaching = request(replace(usual, name=model or usual.name, dtype=dtype), steps, rank)
        with Worker(teaching.model, ray=ray) as worker, showing_progress() as watch:
            taught = teach(teaching, worker, watch)
        return emit(json, *taught.report.summary())
    results, played = all_results(), find_scenario(scenario)
    chosen, is_adapter = Trainable(part) if part else None, part == Trainable.ADAPTER
    spec = agent_options.spec_for(model, dtype, results, played if is_adapter else None)
    labels = SteeringSettings.typed(played, desire, belief, intent or ()).levels
    aims = [aims_for(played)[label] for label in labels]
    if (question, answer) != (None, None):
        aims.append(aim_of(question or "", answer or ""))
    requests = requests_for(
        chosen, spec, limit, steps, rank, parse_layers(layers), aims, played, light
    )
    # Refuse a missing dataset or decoder before any model loads.
    for kind in dict.fromkeys(request.part for request in requests):
        run.dialogues_for(kind, limit, played)
    if is_adapter:
        find_trained(Decoder, spec.name, results, scenario=played)
    if hasattr(os, "nice"):
        os.nice(5)  # a dashboard on the same machine goes first
    with Worker(spec, ray=ray) as worker, showing_progress() as watch:
        trained = {request.name: run.train(request, worker, watch) for request in requests}
    done = {name: result.report.summary() for name, result in trained.items()}
    records = {name: record for name, (record, _) in done.items()}
    value = records if len(records) > 1 else records[requests[0].name]
    return emit(json, value, [line for _, lines in done.values() for line in lines])
