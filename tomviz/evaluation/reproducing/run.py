"""Telling which steps are done, how long the rest will take, and taking one."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress

from tomviz.evaluation.consistency.request import AnswerRequest
from tomviz.evaluation.consistency.run import attempt
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.evaluation.judging.run import hold
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.evaluation.negotiation.run import evaluate
from tomviz.evaluation.reproducing.plan import Request
from tomviz.negotiation.latentqa.steering import Rack
from tomviz.negotiation.parts import UntrainedError, part_for
from tomviz.negotiation.request import TrainRequest
from tomviz.negotiation.training import train
from tomviz.perspective.request import StudyRequest
from tomviz.perspective.study import run_study
from tomviz.results.agent import Agent
from tomviz.results.attempt import Attempt
from tomviz.results.catalogue import Result, load_result
from tomviz.results.contest import Contest
from tomviz.results.latentqa import Adapter, Decoder
from tomviz.results.model import ModelInfo
from tomviz.results.progress import Watch
from tomviz.results.reader import PriceReader, Reader
from tomviz.results.scorecard import Scorecard
from tomviz.serving.client import Client
from tomviz.serving.supervisor import Worker

_TIMED_LINE = "Two campers talk over their food, water and firewood before they set out.\n"
_TIMED_LINES = 16


def tokens_a_second(client: Client) -> float:
    """The better of two passes, since the first also warms the model up."""
    paces = []
    for _ in range(2):
        fresh = f"{secrets.randbelow(10**6)}\n"  # so that no cache has it
        start = time.perf_counter()
        traced = client.trace(
            [fresh, *[_TIMED_LINE] * _TIMED_LINES], [client.ready.model.n_layers - 1]
        )
        paces.append(len(traced.tokens.ids) / (time.perf_counter() - start))
    return max(paces)


def finished(request: Request, model: ModelInfo, results: Sequence[Result]) -> Result | None:
    """A result of the same command, shipped or not, on this model and with the parts in use."""
    in_use = set()
    with suppress(UntrainedError):
        in_use |= {one.folder.name for one in Rack.of(model, results).labelled.values()}
    for kind in (Reader, PriceReader, Agent, Decoder):
        with suppress(UntrainedError):
            in_use.add(part_for(kind, model, results).folder.name)
    for result in results:
        is_same = result.manifest.command == request.command
        if is_same and result.manifest.model in (None, model) and _made_with(result) <= in_use:
            return result
    return None


def take(request: Request, worker: Worker, watch: Watch) -> Result:
    match request:
        case StudyRequest():
            return run_study(request, worker, watch)
        case TrainRequest():
            return load_result(train(request, worker, watch))
        case EvalRequest():
            return evaluate(request, worker, watch)
        case JudgeRequest():
            return hold(request, worker, watch)
        case AnswerRequest():
            return attempt(request, worker, watch)


def _made_with(result: Result) -> set[str]:
    match result:
        case Adapter():
            return {result.manifest.decoder}
        case Contest():
            return set(result.manifest.parts)
        case Scorecard() | Attempt():
            return {result.manifest.part} if result.manifest.part else set()
        case _:
            return set()
