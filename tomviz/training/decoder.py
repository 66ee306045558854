"""Training a decoder on every kind of question, in one run that can stop and resume."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.latentqa import Decoder, DecoderManifest, save_lora
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter
from tomviz.artifacts.recipes import Schedule
from tomviz.artifacts.trained import TrainedManifest
from tomviz.backends.latentqa_protocol import TrainDecoder
from tomviz.data.dialogues import Dialogue
from tomviz.errors import TomvizError
from tomviz.latentqa.examples import cost_of
from tomviz.probes.capture import layer_at
from tomviz.runtime.client import Client
from tomviz.training.checkpoints import run_through
from tomviz.training.decoder_examples import syllabus

SCHEDULE = Schedule(steps=2400, rank=8, rate=6e-4)
_DEPTHS = (3, 9, 13)  # shallow, middle and deep, in sixteenths of the model


def layers_for(model: ModelInfo, asked: Sequence[int] | None) -> tuple[int, ...]:
    layers = sorted(set(asked or (layer_at(model, depth) for depth in _DEPTHS)))
    if not 0 <= layers[0] <= layers[-1] < model.n_layers:
        raise TomvizError(f"{model.short_name} has layers 0 to {model.n_layers - 1}.")
    return tuple(layers)


def train_decoder(
    job: Job,
    client: Client,
    dialogues: Sequence[Dialogue],
    folder: Path,
    record: TrainedManifest,
    meter: Meter,
    schedule: Schedule,
    layers: tuple[int, ...],
) -> None:
    middle = layers[len(layers) // 2]
    quizzes = syllabus(dialogues, schedule, layers, middle)
    costs = [cost_of(quiz) for quiz in quizzes]
    meter.expect(sum(costs))
    request = partial(TrainDecoder, schedule, quizzes)
    weights, losses = run_through(job, client, request, costs, folder, meter)
    manifest = DecoderManifest(
        **vars(record), schedule=schedule, layers=layers, layer=middle, losses=losses
    )
    save_lora(Decoder(folder, manifest), weights)
