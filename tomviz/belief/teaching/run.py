"""Teaching a model to answer questions about belief, on stories that are generated for it."""

import random
from dataclasses import asdict, astuple, dataclass, field, replace
from itertools import islice
from math import ceil

import numpy as np

from tomviz.belief.teaching.curriculum import (
    FOUNDING,
    REFINING,
    WIDENING,
    ordinary_passages,
    pairs,
)
from tomviz.belief.teaching.lessons import lesson
from tomviz.belief.teaching.result import BeliefAdapter, BeliefManifest
from tomviz.core.recipes import Schedule
from tomviz.engine.protocol import ContrastPair, ModelSpec, TrainChoices
from tomviz.engine.run import command_of, run_through, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.storage import digest
from tomviz.store.files import halved
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

SCHEDULE = Schedule(steps=3400, rank=16, rate=2.5e-4)

_STEPS_A_CHECKPOINT = 100
_SIMPLE_SHARE, _FOUNDING_SHARE = 0.0906, 0.5  # of the run, from its start
_REFINING_SHARE = 0.15  # more steps, under a schedule of their own at half the rate
_DEPTHS = (1 / 4, 7 / 8)  # the adapted blocks lie between these parts of the model

Weights = dict[str, np.ndarray]
Losses = tuple[float, ...]


@dataclass(frozen=True)
class BeliefRequest(Resumable):
    kind = BeliefAdapter.kind

    model: ModelSpec = field(default_factory=ModelSpec)
    steps: int | None = None
    rank: int | None = None

    def __post_init__(self) -> None:
        if self.model.adapter:
            raise TomvizError("That model is taught already. Name the stock one.")

    @property
    def command(self) -> str:
        return command_of(self, "train", self.kind)


def train_belief(
    request: BeliefRequest, worker: Worker, watch: Watch | None = None
) -> BeliefAdapter:
    """Run the job, resume it, or return its adapter if it is already finished."""
    steps, rank = request.steps or SCHEDULE.steps, request.rank or SCHEDULE.rank
    schedule = replace(SCHEDULE, steps=steps, rank=rank)
    refining = replace(schedule, steps=ceil(_REFINING_SHARE * steps), rate=schedule.rate / 2)
    batches, passages = batches_for(schedule, refining), tuple(ordinary_passages())
    checksum = digest([[astuple(pair) for batch in batches for pair in batch], passages])

    def descend(own: Schedule, first: int, start: Weights | None) -> tuple[Weights, Losses]:
        def stretch(some: range, state: bytes | None) -> TrainChoices:
            taught = batches[first + some.start : first + some.stop]
            return TrainChoices(own, layers, taught, some, state, passages, start)

        name = f"{run.folder.name}-{first}"
        weights, losses = run_through(run, stretch, [1] * own.steps, _STEPS_A_CHECKPOINT, name)
        return dict(halved(weights)), losses

    def compute() -> None:
        run.meter.expect(len(batches))
        weights, losses = descend(schedule, 0, None)
        weights, later = descend(refining, steps, weights)
        about = (run.model, checksum, request.command, 2 * len(batches))
        manifest = BeliefManifest(*about, schedule, layers, losses + later, refining)
        BeliefAdapter(run.folder, manifest).save(weights=weights)

    with running(request, worker, watch) as run:
        layers = tuple(range(*(round(depth * run.model.n_layers) for depth in _DEPTHS)))
        folder = BeliefAdapter.folder_for("", run.model, checksum, asdict(schedule), layers)
        return run.produce(BeliefAdapter, folder, compute)


def batches_for(schedule: Schedule, refining: Schedule) -> tuple[tuple[ContrastPair, ...], ...]:
    """Each step has all the questions on one pair of stories.

    The skill is found mostly on timelines, and then carried into free prose. Those lessons are
    brief, as a new story teaches more than another question does. It ends on a mixture, since
    prose alone wears away what the model can do with a plain story.
    """
    seed, steps, draws = schedule.seed, schedule.steps, random.Random(schedule.seed)
    simple, founding = (round(share * steps) for share in (_SIMPLE_SHARE, _FOUNDING_SHARE))
    first = islice(pairs(seed, simple=simple, shares=FOUNDING), founding)
    second = islice(pairs(seed + 1, shares=WIDENING), steps - founding)
    third = islice(pairs(seed + 2, shares=REFINING), refining.steps)
    return (
        *(tuple(lesson(pair, draws)) for pair in first),
        *(tuple(lesson(pair, draws, is_brief=True)) for pair in second),
        *(tuple(lesson(pair, draws)) for pair in third),
    )
