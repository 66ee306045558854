"""The commands that chat with the steered agent, and judge its steering."""

import sys
from typing import Annotated

from typer import Option

from tomviz.agent.chat import USER, checked_turn
from tomviz.agent.speech import ReplyKind, ReplyRequest, Steerer, speak
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.lookup import find_trained
from tomviz.backends.protocol import Dtype
from tomviz.cli import options
from tomviz.cli.output import emit, loaded, showing_progress
from tomviz.data.dialogues import Split, Turn
from tomviz.errors import TomvizError
from tomviz.evaluation.judging import run, turns
from tomviz.evaluation.judging.request import PER_LABEL, JudgeRequest
from tomviz.reports.kinds import summarise
from tomviz.runtime.supervisor import Worker
from tomviz.steering.lora import AdapterSet
from tomviz.steering.vectors import DEFAULT_STRENGTH, SteeringSettings


def chat(
    say: Annotated[str, Option(help="Your opening turn.")],
    desire: options.Desire = None,
    belief: options.Belief = None,
    intent: options.Intents = None,
    strength: Annotated[float, Option(help="0 gives the plain reply.")] = DEFAULT_STRENGTH,
    method: Steerer = Steerer.DIALS,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """One exchange with the agent: its plain and steered replies, and both controls."""
    dials = SteeringSettings(desire, belief, dict.fromkeys(intent or (), 1.0), strength)
    history, results = (Turn(USER, checked_turn(say)),), all_artifacts()[0]
    is_latent = method is Steerer.LATENTQA
    spec = options.spec_for(model, dtype, results, is_latent)
    find_trained(Agent, spec.name, results)
    if is_latent:
        AdapterSet.of(spec.name, results).require(dials.levels, spec.name)
    with loaded(spec, ray) as client:
        info = client.ready.model
        adapters = AdapterSet.of(info, results).strengths(dials) if is_latent else None
        cues = [ReplyRequest(history, voice, dials, seed, adapters=adapters) for voice in ReplyKind]
        spoken = speak(client, find_trained(Agent, info, results), cues)
    replies = dict(zip(ReplyKind, spoken, strict=True))
    strained = replies[ReplyKind.STEERED].is_strained(replies[ReplyKind.PLAIN])
    lines = [f"{voice + ':':10}{speech.text}" for voice, speech in replies.items()]
    lines += ["Steering is costing fluency here. Try a lower strength."] if strained else []
    emit(json, {**{str(v): s.text for v, s in replies.items()}, "strained": strained}, lines)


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
    results = all_artifacts()[0]
    spec = options.spec_for(model, dtype, results, latent=True)
    request = JudgeRequest(spec, per_label, tuple(dict.fromkeys(judge or ())))
    if not (contest := run.held(request, results)):
        turns.moments(Split.TEST, per_label)  # refuse a missing dataset before any model loads
        with Worker(spec, ray=ray) as worker, showing_progress() as watch:
            contest = run.hold(request, worker, watch)
    if request.judges:
        calls = run.calls_needed(contest, request.judges)
        cost = f"Judging takes {calls:,} requests to the service."
        if calls and not yes:
            raise TomvizError(f"{cost} Add --yes to send them.")
        print(cost, file=sys.stderr)
        with showing_progress() as watch:
            contest = run.rejudge(request, contest, watch)
    emit(json, *summarise(contest))
