"""What reproducing both papers takes, in order, and roughly how much work each step is."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tomviz.belief.study.run import StudyRequest, run_study
from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import MissingError, TomvizError
from tomviz.evaluation.judge.run import PER_LABEL, JudgeRequest, compare, find_comparison
from tomviz.evaluation.judge.turns import LABELS
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.methods.finetune import STEPS
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.run import evaluate
from tomviz.evaluation.task import benchmarks, checksum, conversations_in
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.latentqa import trainer as adapter_training
from tomviz.negotiation.latentqa.aims import aims_for
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, TrainRequest, train
from tomviz.negotiation.probes.result import PriceProbes, Probes
from tomviz.negotiation.scenarios.builtin import CAMPSITE, DEFAULT_SCENARIO
from tomviz.storage import DiskFullError
from tomviz.store.catalogue import all_results, ranked
from tomviz.store.jobs import CancelledError
from tomviz.store.progress import Progress, Watch
from tomviz.store.result import Result

_STORIES = "bigtom"
_TOKENS_A_CONVERSATION = {
    "negotiationtom": {"words": 80, "majority": 80, "probe": 250, "latentqa": 1200}
    | {"finetune": 1000, "direct": 8000, "cot": 14000},
    "fantom": {"words": 100, "majority": 100, "direct": 5000, "cot": 12000},
}
_TIMED_LINE, _TIMED_LINES = f"{DEFAULT_SCENARIO.pleas[0]}\n", 16
_RUNNERS: dict[type, Callable[..., Result]] = {
    StudyRequest: run_study,
    TrainRequest: train,
    EvalRequest: evaluate,
    JudgeRequest: compare,
}

Request = StudyRequest | TrainRequest | EvalRequest | JudgeRequest


@dataclass(frozen=True)
class Preset:
    """How many stories, dialogues and training steps. None is all there are, or the usual."""

    stories: int | None = None
    layers: int | None = None
    learned: int | None = None
    decoder_steps: int | None = None
    adapter_steps: int | None = None
    tuning_steps: int | None = None
    read: int | None = None
    answered: int | None = None
    per_label: int = PER_LABEL


FULL = Preset()
QUICK = Preset(24, 3, 20, 20, 3, 10, 3, 1, 1)


@dataclass(frozen=True)
class Step:
    """`tokens` is its work, as the tokens that the model could read in the same time."""

    request: Request
    tokens: float


def plan(spec: ModelSpec, model: ModelInfo, preset: Preset) -> list[Step]:
    """Nothing in it trains on FANToM, or asks a service."""
    count = min(preset.layers or model.n_layers, model.n_layers)
    spread = tuple((i + 1) * model.n_layers // count - 1 for i in range(count))
    study = StudyRequest(_STORIES, spec, preset.stories, layers=spread if preset.layers else None)
    return [
        Step(study, (preset.stories or 200) * (450 + 15 * count)),
        *_training(spec, preset),
        *_reading(spec, preset),
        Step(JudgeRequest(spec, preset.per_label), 20_000 + 13_000 * preset.per_label),
        *_answering(spec, preset),
    ]


def _training(spec: ModelSpec, preset: Preset) -> Iterator[Step]:
    for part, dialogues, each in (
        (Trainable.PROBES, 826, 300),
        (Trainable.PRICES, 453, 180),
        (Trainable.AGENT, 749, 700),
    ):
        yield Step(TrainRequest(part, spec, preset.learned), (preset.learned or dialogues) * each)
    decoder = TrainRequest(Trainable.DECODER, spec, preset.learned, preset.decoder_steps)
    yield Step(decoder, 750 * (preset.decoder_steps or adapter_training.DECODER_SCHEDULE.steps))
    for label in LABELS:
        adapter = TrainRequest(
            Trainable.ADAPTER, spec, steps=preset.adapter_steps, aim=aims_for(CAMPSITE)[label]
        )
        yield Step(adapter, 330 * (preset.adapter_steps or adapter_training.ADAPTER_SCHEDULE.steps))


def _reading(spec: ModelSpec, preset: Preset) -> Iterator[Step]:
    for task, surveyed, whole in (("casino", 250, 100), ("craigslist", 453, 667)):
        read = preset.read or whole
        probed = 350 * (read + (preset.learned or surveyed))
        yield Step(EvalRequest(task, spec, preset.read), probed)
        yield Step(EvalRequest(task, spec, preset.read, "latentqa"), 1500 * read)


def _answering(spec: ModelSpec, preset: Preset) -> Iterator[Step]:
    for task, methods in _TOKENS_A_CONVERSATION.items():
        whole = conversations_in(benchmarks()[task].cases())
        for method, each in methods.items():
            is_tuned, steps = method == "finetune", preset.tuning_steps
            limit = preset.answered if METHODS[method].uses_model else None
            request = EvalRequest(task, spec, limit, method, steps=steps if is_tuned else None)
            yield Step(request, each * (limit or whole) + is_tuned * 1000 * (steps or STEPS))


def estimates(steps: Sequence[Step], client: Client) -> dict[str, float]:
    """Seconds for each command, which are 0 for one that is done."""
    pace, model, results = _tokens_a_second(client), client.ready.model, all_results()
    return {
        step.request.command: 0 if _finished(step.request, model, results) else step.tokens / pace
        for step in steps
    }


def reproduce(steps: Sequence[Step], worker: Worker, watch: Watch) -> dict[str, Path]:
    """Each command's result. A step that this model can't take doesn't hold up the others."""
    made, failures = {}, []
    for number, request in enumerate((step.request for step in steps), start=1):
        result = _finished(request, worker.wait().model, all_results())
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


def _finished(request: Request, model: ModelInfo, results: Sequence[Result]) -> Result | None:
    """A result of the same command, shipped or not, on this model and with the parts in use."""
    if isinstance(request, JudgeRequest):
        with suppress(MissingError):
            return find_comparison(request, results)
    command, in_use = request.command, set[str | None]({None})
    for kind in (Probes, PriceProbes, Agent, Decoder):
        with suppress(MissingError):
            in_use.add(find_trained(kind, model, results).id)

    def is_current(result: Result) -> bool:
        made = result.manifest
        return (
            made.command == command
            and made.model in (None, model)
            and {getattr(made, name, None) for name in ("decoder", "part")} <= in_use
            and result.stored_format == result.format
            # Answers to a sample of FANToM don't stand for answers to the whole of it.
            and (not isinstance(request, EvalRequest) or made.checksum == checksum(request.cases()))
        )

    return next(iter(ranked(Result, among=results, where=is_current)), None)
