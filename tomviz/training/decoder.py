"""Training a decoder on every kind of question, in one run that can stop and resume."""

from collections.abc import Sequence
from functools import partial

from tomviz.artifacts.files import halved
from tomviz.artifacts.kinds.latentqa import Decoder, DecoderManifest
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.recipes import Schedule
from tomviz.artifacts.trained import TrainedManifest
from tomviz.backends.latentqa_protocol import TrainDecoder
from tomviz.data.dialogues import Dialogue
from tomviz.errors import TomvizError
from tomviz.latentqa.examples import cost_of
from tomviz.probes.capture import layer_at
from tomviz.runtime.jobs import Run
from tomviz.training.checkpoints import run_through
from tomviz.training.decoder_examples import decoder_examples

SCHEDULE = Schedule(steps=2400, rank=8, rate=6e-4)
_DEPTHS = (3, 9, 13)  # shallow, middle and deep, in sixteenths of the model


def layers_for(model: ModelInfo, asked: Sequence[int] | None) -> tuple[int, ...]:
    layers = sorted(set(asked or (layer_at(model, depth) for depth in _DEPTHS)))
    if not 0 <= layers[0] <= layers[-1] < model.n_layers:
        raise TomvizError(f"{model.short_name} has layers 0 to {model.n_layers - 1}.")
    return tuple(layers)


def train_decoder(
    run: Run,
    dialogues: Sequence[Dialogue],
    record: TrainedManifest,
    schedule: Schedule,
    layers: tuple[int, ...],
) -> None:
    middle = layers[len(layers) // 2]
    examples = decoder_examples(dialogues, schedule, layers, middle)
    costs = [cost_of(example) for example in examples]
    run.meter.expect(sum(costs))
    request = partial(TrainDecoder, schedule, examples)
    weights, losses = run_through(run, request, costs)
    manifest = DecoderManifest(
        **vars(record), schedule=schedule, layers=layers, layer=middle, losses=losses
    )
    Decoder(run.folder, manifest).save(weights=halved(weights))
