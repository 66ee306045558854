"""Teaching a model to track belief, on stories that are generated for the purpose."""

import shlex
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from itertools import islice

from tomviz.artifacts.files import halved
from tomviz.artifacts.jobs import Resumable
from tomviz.artifacts.kinds.belief import BeliefAdapter, BeliefManifest
from tomviz.artifacts.progress import Watch
from tomviz.artifacts.recipes import Schedule
from tomviz.backends.protocol import ContrastPair, ModelSpec, Question, TrainChoices
from tomviz.data.teaching import TeachingStory, teaching_stories
from tomviz.errors import TomvizError
from tomviz.runtime.flags import flags
from tomviz.runtime.jobs import running
from tomviz.runtime.supervisor import Worker
from tomviz.storage import digest
from tomviz.training.checkpoints import run_through

SCHEDULE = Schedule(steps=800, rank=16, rate=5e-4)

_STORIES_A_STEP = 3
_SIMPLE_SHARE = 0.15  # of the run, at its start
_DEPTHS = (1 / 4, 7 / 8)  # the adapted blocks lie between these parts of the model
_STEPS_A_CHECKPOINT = 40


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
        options = flags(self.model, steps=self.steps, rank=self.rank)
        return shlex.join(["tomviz", "train", self.kind, *options])


def train_belief(
    request: BeliefRequest, worker: Worker, watch: Watch | None = None
) -> BeliefAdapter:
    """Run the job, resume it, or return its adapter if it is already finished."""
    steps, rank = request.steps or SCHEDULE.steps, request.rank or SCHEDULE.rank
    schedule, count = replace(SCHEDULE, steps=steps, rank=rank), steps * _STORIES_A_STEP
    stories = teaching_stories(schedule.seed, round(_SIMPLE_SHARE * count))
    batches = [tuple(map(_pair, islice(stories, _STORIES_A_STEP))) for _ in range(steps)]
    checksum = digest([[astuple(pair) for pair in batch] for batch in batches])

    def compute() -> None:
        run.meter.expect(steps)
        training = partial(TrainChoices, schedule, layers, tuple(batches))
        weights, losses = run_through(run, training, [1] * steps, _STEPS_A_CHECKPOINT)
        manifest = BeliefManifest(
            run.model, checksum, request.command, count, schedule, layers, losses
        )
        BeliefAdapter(run.folder, manifest).save(weights=halved(weights))

    with running(request, worker, watch) as run:
        layers = tuple(range(*(round(depth * run.model.n_layers) for depth in _DEPTHS)))
        folder = BeliefAdapter.folder_for("", run.model, checksum, asdict(schedule), layers)
        return run.produce(BeliefAdapter, folder, compute)


def _pair(teaching: TeachingStory) -> ContrastPair:
    noticed, missed = (
        Question(f"{ending.story}\n\n{ending.question}", ending.choices, whole=True)
        for ending in (teaching.story.true_belief, teaching.story.false_belief)
    )
    first, second = (0 if changed else 1 for changed in teaching.changed)
    return ContrastPair((noticed, missed), (first, second))
