"""Teaching a rewriter, as one resumable job."""

from dataclasses import astuple, dataclass, field
from itertools import islice

from tomviz.belief.rewrite.lessons import lessons
from tomviz.belief.rewrite.marked import WORDS, read_marked
from tomviz.belief.rewrite.result import Rewriter, RewriterManifest
from tomviz.belief.rewrite.tags import OPTIONS
from tomviz.core.recipes import Schedule
from tomviz.engine.protocol import EncoderSpec, TrainTags
from tomviz.engine.run import command_of, run_through, running
from tomviz.engine.supervisor import Worker
from tomviz.storage import digest
from tomviz.store.files import halved
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

STEPS, RANK, _RATE = 900, 8, 1e-3
_STEPS_A_CHECKPOINT = 50


@dataclass(frozen=True)
class RewriterRequest(Resumable):
    kind = Rewriter.kind

    model: EncoderSpec = field(default_factory=EncoderSpec)
    steps: int | None = None
    rank: int | None = None

    @property
    def command(self) -> str:
        return command_of(self, "train", self.kind)


def train_rewriter(
    request: RewriterRequest, worker: Worker, watch: Watch | None = None
) -> Rewriter:
    """Run the job, resume it, or return its result if it is already finished."""
    plan = Schedule(request.steps or STEPS, request.rank or RANK, _RATE)
    batches = tuple(islice(lessons(read_marked(WORDS / "teaching.toml"), plan.seed), plan.steps))
    checksum = digest([(one.text, labels.tolist()) for batch in batches for one, labels in batch])

    def stretch(some: range, state: bytes | None) -> TrainTags:
        return TrainTags(plan, OPTIONS, batches[some.start : some.stop], some, state)

    def compute() -> None:
        run.meter.expect(plan.steps)
        weights, losses = run_through(run, stretch, [1] * plan.steps, _STEPS_A_CHECKPOINT)
        manifest = RewriterManifest(run.model, checksum, request.command, plan, losses)
        Rewriter(run.folder, manifest).save(weights=halved(weights))

    with running(request, worker, watch) as run:
        folder = Rewriter.folder_for("", run.model, checksum, astuple(plan))
        return run.produce(Rewriter, folder, compute)
