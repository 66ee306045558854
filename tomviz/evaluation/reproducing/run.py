"""Telling how long a plan's steps will take, and taking those that aren't done."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.jobs import CancelledError
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.lookup import UntrainedError, find_trained
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Progress, Watch
from tomviz.errors import TomvizError
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.evaluation.judging.run import compare
from tomviz.evaluation.reproducing.plan import Request, Step
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.evaluation.task import checksum
from tomviz.perspective.request import StudyRequest
from tomviz.perspective.study import run_study
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.storage import DiskFullError
from tomviz.training.on_demand import adapter_ids
from tomviz.training.request import TrainRequest
from tomviz.training.run import train

_TIMED_LINE, _TIMED_LINES = f"{DEFAULT_SCENARIO.pleas[0]}\n", 16
_RUNNERS: dict[type, Callable[..., Artifact]] = {
    StudyRequest: run_study,
    TrainRequest: train,
    EvalRequest: evaluate,
    JudgeRequest: compare,
}


def estimates(steps: Sequence[Step], client: Client) -> dict[str, float]:
    """Seconds for each command, which are 0 for one that is done."""
    pace, model, results = _tokens_a_second(client), client.ready.model, all_artifacts()[0]
    return {
        step.request.command: 0 if _finished(step.request, model, results) else step.tokens / pace
        for step in steps
    }


def reproduce(steps: Sequence[Step], worker: Worker, watch: Watch) -> dict[str, Path]:
    """Each command's result. A step that this model can't take doesn't hold up the others."""
    made, failures = {}, []
    for number, request in enumerate((step.request for step in steps), start=1):
        result = _finished(request, worker.wait().model, all_artifacts()[0])
        report = partial(_tell, watch, f"Step {number} of {len(steps)}")
        try:
            made[request.command] = (
                result or _RUNNERS[type(request)](request, worker, report)
            ).folder
        except (CancelledError, DiskFullError):
            raise
        except TomvizError as error:
            failures.append(f"`{request.command}`: {error}")
    if failures:
        lead = f"{len(made)} of the {len(steps)} steps are finished and kept. These failed:"
        raise TomvizError("\n".join([lead, *failures]))
    return made


def _tell(watch: Watch, place: str, progress: Progress) -> None:
    watch(replace(progress, stage=f"{place} · {progress.stage}"))


def _tokens_a_second(client: Client) -> float:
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


def _finished(request: Request, model: ModelInfo, results: Sequence[Artifact]) -> Artifact | None:
    """A result of the same command, shipped or not, on this model and with the artifacts in use."""
    in_use = set()
    with suppress(UntrainedError):
        in_use |= set(adapter_ids(model, results).values())
    for kind in (Probes, PriceProbes, Agent, Decoder):
        with suppress(UntrainedError):
            in_use.add(find_trained(kind, model, results).id)
    command = request.command
    for result in (result for result in results if result.manifest.command == command):
        is_own = result.manifest.model in (None, model) and _made_with(result) <= in_use
        if is_own and not _is_of_other_questions(result, request):
            return result
    return None


def _is_of_other_questions(result: Artifact, request: Request) -> bool:
    """Answers to a sample of FANToM don't stand for answers to the whole of it."""
    return isinstance(request, EvalRequest) and result.manifest.checksum != checksum(
        request.cases()
    )


def _made_with(result: Artifact) -> set[str]:
    """The ids of the trained artifacts that its manifest names."""
    named = vars(result.manifest)
    return set(filter(None, [named.get("decoder"), named.get("part"), *named.get("parts", ())]))
