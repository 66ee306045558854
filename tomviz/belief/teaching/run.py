"""Teaching a model to answer questions about belief, on stories that are generated for it."""

import random
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np

from tomviz.belief.teaching.curriculum import REFINING, ordinary_passages, pairs
from tomviz.belief.teaching.lessons import lesson
from tomviz.belief.teaching.result import BeliefAdapter, BeliefManifest
from tomviz.core.recipes import Schedule
from tomviz.engine.protocol import ContrastPair, ModelSpec, TrainChoices
from tomviz.engine.run import command_of, run_through, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.storage import digest
from tomviz.store.files import Arrays, halved
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

STAGES = Schedule(2400, rank=16, rate=3.5e-4), Schedule(2200, rank=16, rate=1.8e-4, seed=1)
"""The first stage finds the skill on timelines, and the second carries it into free prose."""

_STEPS_A_CHECKPOINT = 100
_SIMPLE_SHARE = 0.12  # of the run, at its start
_DEPTHS = (1 / 4, 7 / 8)  # the adapted blocks lie between these parts of the model

Batches = tuple[tuple[ContrastPair, ...], ...]
"""Each step has all the questions on one pair of stories."""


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

    @property
    def stages(self) -> list[Schedule]:
        """They share `steps` as they share the usual number."""
        scale = self.steps / sum(own.steps for own in STAGES) if self.steps else 1
        return [
            replace(own, steps=round(scale * own.steps), rank=self.rank or own.rank)
            for own in STAGES
        ]


def train_belief(
    request: BeliefRequest, worker: Worker, watch: Watch | None = None
) -> BeliefAdapter:
    """Run the job, resume it, or return its adapter if it is already finished."""
    first, second = request.stages
    batches = {first: founding_batches(first)}
    if second.steps:
        batches[second] = refining_batches(second)
    passages, steps = tuple(ordinary_passages()), first.steps + second.steps
    asked = [astuple(pair) for stage in batches.values() for batch in stage for pair in batch]
    checksum = digest([asked, passages])

    def stretch(stage: Schedule, start: Arrays, some: range, state: bytes | None) -> TrainChoices:
        own = batches[stage][some.start : some.stop]
        return TrainChoices(stage, layers, own, some, state, passages, start)

    def compute() -> None:
        run.meter.expect(steps)
        weights, losses = dict[str, np.ndarray](), tuple[float, ...]()
        for stage in batches:
            requests, name = partial(stretch, stage, weights), f"{run.folder.name}-{stage.seed}"
            found, own = run_through(run, requests, [1] * stage.steps, _STEPS_A_CHECKPOINT, name)
            weights, losses = halved(found), losses + own
        manifest = BeliefManifest(
            run.model, checksum, request.command, 2 * steps, first, layers, losses, second
        )
        BeliefAdapter(run.folder, manifest).save(weights=weights)

    with running(request, worker, watch) as run:
        layers = tuple(range(*(round(depth * run.model.n_layers) for depth in _DEPTHS)))
        folder = BeliefAdapter.folder_for("", run.model, checksum, [*map(asdict, batches)], layers)
        return run.produce(BeliefAdapter, folder, compute)


def founding_batches(schedule: Schedule) -> Batches:
    stories = pairs(schedule.seed, simple=round(_SIMPLE_SHARE * schedule.steps))
    draws = random.Random(schedule.seed)
    return tuple(tuple(lesson(pair, draws)) for pair in islice(stories, schedule.steps))


def refining_batches(schedule: Schedule) -> Batches:
    """The lessons are brief, as a new story teaches more than another question does."""
    stories, draws = pairs(schedule.seed, shares=REFINING), random.Random(schedule.seed)
    chosen = islice(stories, schedule.steps)
    return tuple(tuple(lesson(pair, draws, is_brief=True)) for pair in chosen)
