"""Teaching a model to answer questions about belief, on stories that are generated for it."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from itertools import islice
from math import ceil

from tomviz.belief.teaching.curriculum import (
    TeachingStory,
    harder_stories,
    ordinary_passages,
    teaching_stories,
)
from tomviz.belief.teaching.result import BeliefAdapter, BeliefManifest
from tomviz.core.recipes import Schedule
from tomviz.engine.protocol import ContrastPair, ModelSpec, Question, TrainChoices
from tomviz.engine.run import command_of, run_through, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.storage import digest
from tomviz.store.files import halved
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

SCHEDULE = Schedule(steps=800, rank=16, rate=5e-4)

_STORIES_A_STEP = 3
_REFINING_SHARE, _REFINING_RATE = 0.3, 3e-4  # the second stage's steps, as a share of the first's
_SIMPLE_SHARE = 0.15  # of the run, at its start
_DEPTHS = (1 / 4, 7 / 8)  # the adapted blocks lie between these parts of the model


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
    """Run the job, resume it, or return its adapter if it is already finished.

    The first stage teaches the skill. The second has harder stories, and pulls the model back to
    the stock one on ordinary text.
    """
    steps, rank = request.steps or SCHEDULE.steps, request.rank or SCHEDULE.rank
    schedule = replace(SCHEDULE, steps=steps, rank=rank)
    refining = replace(schedule, steps=ceil(_REFINING_SHARE * steps), rate=_REFINING_RATE)
    simple = round(_SIMPLE_SHARE * steps * _STORIES_A_STEP)
    first = _batches(teaching_stories(schedule.seed, simple), steps)
    second = _batches(harder_stories(schedule.seed), refining.steps)
    passages = tuple(ordinary_passages())
    checksum = digest([[astuple(pair) for batch in first + second for pair in batch], passages])

    def compute() -> None:
        run.meter.expect(steps + refining.steps)
        stage = partial(TrainChoices, schedule, layers, first)
        weights, early = run_through(run, stage, [1] * steps, 40, f"skill-{run.folder.name}")
        start = halved(weights)
        stage = partial(TrainChoices, refining, layers, second, start=start, passages=passages)
        weights, late = run_through(run, stage, [1] * len(second), 20, f"adapter-{run.folder.name}")
        count = _STORIES_A_STEP * len(first + second)
        manifest = BeliefManifest(
            run.model, checksum, request.command, count, schedule, layers, early + late, refining
        )
        BeliefAdapter(run.folder, manifest).save(weights=halved(weights))

    with running(request, worker, watch) as run:
        layers = tuple(range(*(round(depth * run.model.n_layers) for depth in _DEPTHS)))
        settings = [asdict(schedule), asdict(refining), layers]
        folder = BeliefAdapter.folder_for("", run.model, checksum, *settings)
        return run.produce(BeliefAdapter, folder, compute)


def _batches(stories: Iterator[TeachingStory], steps: int) -> tuple[tuple[ContrastPair, ...], ...]:
    return tuple(tuple(map(_pair, islice(stories, _STORIES_A_STEP))) for _ in range(steps))


def _pair(teaching: TeachingStory) -> ContrastPair:
    endings = (teaching.story.true_belief, teaching.story.false_belief)
    noticed, missed = (Question(own.asked, own.whole_answers, whole=True) for own in endings)
    first, second = (0 if changed else 1 for changed in teaching.changed)
    return ContrastPair((noticed, missed), (first, second))
