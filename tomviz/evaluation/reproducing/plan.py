"""What reproducing both papers takes, in order, and roughly how much work each step is."""

from collections.abc import Iterator
from dataclasses import dataclass

from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.model import ModelInfo
from tomviz.backends.protocol import ModelSpec
from tomviz.evaluation.consistency.cases import conversations_in, tested
from tomviz.evaluation.consistency.methods.tuning import STEPS
from tomviz.evaluation.consistency.request import AnswerRequest
from tomviz.evaluation.judging.request import PER_LABEL, JudgeRequest
from tomviz.evaluation.judging.turns import LABELS
from tomviz.evaluation.negotiation.request import EvalRequest
from tomviz.latentqa.aims import AIMS
from tomviz.perspective.request import StudyRequest
from tomviz.training import adapter as adapter_training
from tomviz.training import decoder as decoder_training
from tomviz.training.request import Part, TrainRequest

_STORIES = "bigtom"

Request = StudyRequest | TrainRequest | EvalRequest | JudgeRequest | AnswerRequest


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
        (Part.READER, 826, 300),
        (Part.PRICES, 453, 180),
        (Part.AGENT, 749, 700),
    ):
        yield Step(TrainRequest(part, spec, preset.learned), (preset.learned or dialogues) * each)
    decoder = TrainRequest(Part.DECODER, spec, preset.learned, preset.decoder_steps)
    yield Step(decoder, 750 * (preset.decoder_steps or decoder_training.SCHEDULE.steps))
    for label in LABELS:
        adapter = TrainRequest(Part.ADAPTER, spec, steps=preset.adapter_steps, aim=AIMS[label])
        yield Step(adapter, 330 * (preset.adapter_steps or adapter_training.SCHEDULE.steps))


def _reading(spec: ModelSpec, preset: Preset) -> Iterator[Step]:
    for task, surveyed, whole in ((Task.CASINO, 250, 100), (Task.CRAIGSLIST, 453, 667)):
        read = preset.read or whole
        probed = 350 * (read + (preset.learned or surveyed))
        yield Step(EvalRequest(task, spec, preset.read), probed)
        yield Step(EvalRequest(task, spec, preset.read, method=Method.LATENTQA), 1500 * read)


def _answering(spec: ModelSpec, preset: Preset) -> Iterator[Step]:
    for (task, method), each in _TOKENS_A_CONVERSATION.items():
        is_tuned = method is Method.FINETUNE
        limit, steps = (None if method.is_baseline else preset.answered), preset.tuning_steps
        request = AnswerRequest(task, method, spec, limit, steps if is_tuned else None)
        answering = each * (limit or conversations_in(tested(task)))
        yield Step(request, answering + is_tuned * 1000 * (steps or STEPS))


_TOKENS_A_CONVERSATION = {
    (Task.NEGOTIATIONTOM, Method.WORDS): 80,
    (Task.NEGOTIATIONTOM, Method.MAJORITY): 80,
    (Task.NEGOTIATIONTOM, Method.PROBE): 250,
    (Task.NEGOTIATIONTOM, Method.LATENTQA): 1200,
    (Task.NEGOTIATIONTOM, Method.FINETUNE): 1000,
    (Task.NEGOTIATIONTOM, Method.DIRECT): 8000,
    (Task.NEGOTIATIONTOM, Method.COT): 14000,
    (Task.FANTOM, Method.WORDS): 100,
    (Task.FANTOM, Method.MAJORITY): 100,
    (Task.FANTOM, Method.DIRECT): 5000,
    (Task.FANTOM, Method.COT): 12000,
}
