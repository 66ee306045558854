"""What reproducing both papers takes, in order, and roughly how much work each step is."""

from collections.abc import Iterator
from dataclasses import dataclass

from tomviz.artifacts.model import ModelInfo
from tomviz.backends.protocol import ModelSpec
from tomviz.evaluation.judging.request import PER_LABEL, JudgeRequest
from tomviz.evaluation.judging.turns import LABELS
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.methods.finetune import STEPS
from tomviz.evaluation.request import EvalRequest
from tomviz.evaluation.task import benchmarks, conversations_in
from tomviz.latentqa.aims import aims_for
from tomviz.perspective.request import StudyRequest
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.training import adapter as adapter_training
from tomviz.training import decoder as decoder_training
from tomviz.training.request import Trainable, TrainRequest

_STORIES = "bigtom"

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
    yield Step(decoder, 750 * (preset.decoder_steps or decoder_training.SCHEDULE.steps))
    for label in LABELS:
        adapter = TrainRequest(
            Trainable.ADAPTER, spec, steps=preset.adapter_steps, aim=aims_for(CAMPSITE)[label]
        )
        yield Step(adapter, 330 * (preset.adapter_steps or adapter_training.SCHEDULE.steps))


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


_TOKENS_A_CONVERSATION = {
    "negotiationtom": {"words": 80, "majority": 80, "probe": 250, "latentqa": 1200}
    | {"finetune": 1000, "direct": 8000, "cot": 14000},
    "fantom": {"words": 100, "majority": 100, "direct": 5000, "cot": 12000},
}
