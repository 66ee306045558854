"""Teaching a negotiator, as one resumable job."""

import random
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import islice
from math import ceil

import numpy as np
import scipy

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Recipe
from tomviz.engine.protocol import VECTORS, ModelSpec, TrainScripts
from tomviz.engine.run import Run, command_of, run_through, running
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.hearing import act_of
from tomviz.negotiation.probes.features import layer_at
from tomviz.negotiation.teaching.curriculum import Case, Lesson, cases, lessons
from tomviz.negotiation.teaching.result import DIALS, Negotiator, NegotiatorManifest
from tomviz.negotiation.teaching.revision import revision
from tomviz.negotiation.teaching.rows import Material, Row, read_material
from tomviz.storage import digest
from tomviz.store.files import halved
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

STEPS, RANK = 1800, 12

Weights = dict[str, np.ndarray]

_RATE = 6e-4
# Each has its lessons, their number as a share of the steps, and a schedule of its own.
_STAGES = ((lessons, 1, _RATE), (revision, 0.8, 4e-4))
_DEPTHS = (3, 6, 9, 12)  # where the vectors act, in sixteenths of the model
_STEPS_A_CHECKPOINT = 50
_HELD_OUT = 30  # one row in so many


@dataclass(frozen=True)
class NegotiatorRequest(Resumable):
    kind = Negotiator.kind

    model: ModelSpec = field(default_factory=ModelSpec)
    steps: int | None = None
    rank: int | None = None

    @property
    def command(self) -> str:
        return command_of(self, "train", self.kind)


def train_negotiator(
    request: NegotiatorRequest, worker: Worker, watch: Watch | None = None
) -> Negotiator:
    """Run the job, resume it, or return its result if it is already finished."""
    material, steps = read_material(), request.steps or STEPS
    unseen = held_out(material)
    stages = [
        tuple(islice(stage(material, unseen, 2 * at), ceil(share * steps)))
        for at, (stage, share, _) in enumerate(_STAGES)
    ]
    scripts = (one for batches in stages for batch in batches for one in batch)
    checksum = digest([(one.lines, one.sequel, one.levels.tobytes().hex()) for one in scripts])
    sources = tuple(dict.fromkeys(row.source for row in material.sharing[0].rows if row.source))

    def descend(
        name: str, batches: tuple[Lesson, ...], own: Recipe, start: Weights | None
    ) -> tuple[Weights, tuple[float, ...]]:
        def stretch(some: range, state: bytes | None) -> TrainScripts:
            taught = batches[some.start : some.stop]
            return TrainScripts(own, len(DIALS), taught, some, len(batches), state, start)

        costs, name = [1] * len(batches), f"{run.folder.name}-{name}"
        weights, losses = run_through(run, stretch, costs, _STEPS_A_CHECKPOINT, name)
        return dict(halved(weights)) | {VECTORS: weights[VECTORS]}, losses

    def compute() -> None:
        run.meter.expect(sum(map(len, stages)))
        weights, losses = Weights(), tuple[float, ...]()
        for at, (batches, (*_, rate)) in enumerate(zip(stages, _STAGES, strict=True)):
            own = replace(recipe, adapter_rate=rate, dial_rate=recipe.dial_rate / (3 if at else 1))
            weights, later = descend(str(at), batches, own, weights or None)
            losses += later
        dials = dict(zip(DIALS, weights.pop(VECTORS), strict=True))
        calibration = _calibration(run, weights, validation(material)[:steps])
        about = run.model, checksum, request.command, sources, recipe, steps, losses, calibration
        Negotiator(run.folder, NegotiatorManifest(*about)).save(adapter=weights, dials=dials)

    with running(request, worker, watch) as run:
        recipe = _recipe(run.model, request.rank or RANK)
        folder = Negotiator.folder_for("", run.model, checksum, astuple(recipe))
        return run.produce(Negotiator, folder, compute)


def held_out(material: Material) -> list[Row]:
    return random.Random(0).sample(material.rows, len(material.rows) // _HELD_OUT)


def validation(material: Material) -> list[Case]:
    left_out = {*map(id, held_out(material))}
    return list(cases(material, random.Random(0), lambda row: id(row) in left_out))


def _recipe(model: ModelInfo, rank: int) -> Recipe:
    layers = {layer_at(model, depth) for depth in _DEPTHS}
    return Recipe(tuple(sorted(layers)), rank, _RATE)


def _calibration(run: Run, adapter: Weights, unseen: Sequence[Case]) -> float:
    """The power of a label's probability that best foretells that its act and terms are right."""
    path = run.job.save("adapter", adapter)
    labels = Ears(lambda: run.client, path).labels([case.scene for case in unseen])
    acts = (
        act_of(own, case.scene, case.standing) for own, case in zip(labels, unseen, strict=True)
    )
    pairs = zip(acts, (case.act for case in unseen), strict=True)
    right = np.array([(own.kind, own.takes) == (true.kind, true.takes) for own, true in pairs])
    chances = np.array([label.confidence for label in labels])
    found = scipy.optimize.minimize_scalar(
        lambda power: np.square(chances**power - right).sum(), bounds=(0.05, 5)
    )
    return float(found.x)
