"""The commands that chat with the steered agent, and judge its steering."""

import sys
from functools import partial
from typing import Annotated

from typer import Option

from tomviz.agent.chat import USER, checked_turn, playable
from tomviz.agent.speech import ReplyRequest, Role, lineup, speak
from tomviz.artifacts.catalogue import all_artifacts, find_artifact
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.lookup import find_trained
from tomviz.backends.protocol import Dtype
from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress, started
from tomviz.data.dialogues import Split, Turn
from tomviz.errors import TomvizError
from tomviz.evaluation.judging import run, turns
from tomviz.evaluation.judging.request import PER_LABEL, JudgeRequest
from tomviz.reports.kinds import summarise
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.steering.method import DEFAULT_METHOD, METHODS
from tomviz.steering.settings import DEFAULT_STRENGTH, SteeringSettings
from tomviz.steering.speaker import Speaker
from tomviz.training.on_demand import train_adapter


def chat(
    say: Annotated[str, Option(help="Your opening turn.")],
    desire: options.Desire = None,
    belief: options.Belief = None,
    intent: options.Intents = None,
    strength: Annotated[float, Option(help="0 gives the plain reply.")] = DEFAULT_STRENGTH,
    method: Annotated[str, Option(**options.one_of(METHODS))] = DEFAULT_METHOD,
    agent: Annotated[str | None, Option(help="A part of its id. By default, the best.")] = None,
    scenario: options.ScenarioName = DEFAULT_SCENARIO.name,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """One exchange with the agent: its plain and steered replies, a prompted one and a control."""
    played, chosen = playable(scenario), METHODS[method]
    settings = SteeringSettings.typed(played, desire, belief, intent or (), strength)
    history, artifacts = (Turn(USER, checked_turn(say)),), all_artifacts()[0]
    if agent and not model:
        model = find_artifact(agent, Agent.kind).manifest.model.name
    spec = options.spec_for(model, dtype, artifacts, chosen.needs_adapters)
    # Refuse a missing agent or decoder before any model loads.
    find_trained(Agent, spec.name, artifacts, agent, played)
    if chosen.needs_adapters:
        find_trained(Decoder, spec.name, artifacts, scenario=played)
    requests = [ReplyRequest(history, one, settings, seed) for one in lineup(chosen).values()]
    with started(spec, ray) as worker, showing_progress() as watch:
        train = partial(train_adapter, worker, watch, played)
        speaker = Speaker.of(worker.wait().model, artifacts, played, agent, train)
        spoken = speak(Client(worker), speaker, requests)
    replies = dict(zip(Role, spoken, strict=True))
    strained = replies[Role.STEERED].is_strained(replies[Role.PLAIN])
    texts = {str(role): speech.text for role, speech in replies.items()}
    lines = [f"{role + ':':10}{text}" for role, text in texts.items()]
    lines += ["Steering is costing fluency here. Try a lower strength."] if strained else []
    emit(json, {**texts, "strained": strained}, lines)


def judge(
    judge: Annotated[
        list[str] | None,
        Option(help="A model of an OpenAI-compatible service. May be repeated. Else, a proxy."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Send the judges' requests.")] = False,
    per_label: Annotated[int, Option(min=1, help="The most test turns for a label.")] = PER_LABEL,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Is a steered reply nearer the human's than a plain one? It resumes if stopped."""
    artifacts = all_artifacts()[0]
    spec = options.spec_for(model, dtype, artifacts, latent=True)
    request = JudgeRequest(spec, per_label, tuple(dict.fromkeys(judge or ())))
    if not (comparison := run.find_comparison(request, artifacts)):
        turns.choose(Split.TEST, per_label)  # refuse a missing dataset before any model loads
        with Worker(spec, ray=ray) as worker, showing_progress() as watch:
            comparison = run.compare(request, worker, watch)
    if request.judges:
        calls = run.calls_needed(comparison, request.judges)
        cost = f"Judging takes {calls:,} requests to the service."
        if calls and not yes:
            raise TomvizError(f"{cost} Add --yes to send them.")
        print(cost, file=sys.stderr)
        with showing_progress() as watch:
            comparison = run.rejudge(request, comparison, watch)
    emit(json, *summarise(comparison))
