"""Training an adapter on the target until the frozen decoder gives a wanted answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tomviz.core.recipes import Schedule
from tomviz.engine.checkpoints import run_through
from tomviz.engine.latentqa import DecoderExample, TrainAdapter
from tomviz.engine.run import Run
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.latentqa.examples import cost_of, example_of, query
from tomviz.negotiation.latentqa.result import AdapterManifest, Aim, AimAdapter, Decoder
from tomviz.negotiation.parts.manifest import TrainedManifest
from tomviz.store.files import halved

SCHEDULE = Schedule(steps=40, rank=2, rate=3e-3)
RESTRAINT = 0.4
_TURNS = (2, 1)  # so that each speaker is the agent in turn
_MOST_WORDS = 8
_STEPS_A_CHECKPOINT = 5  # few, since a page shows its progress


def train_adapter(
    run: Run,
    dialogues: Sequence[Dialogue],
    record: TrainedManifest,
    schedule: Schedule,
    decoder: Decoder,
    aim: Aim,
) -> None:
    examples = adapter_examples(dialogues, schedule, max(decoder.manifest.layers), aim)
    costs = [cost_of(example) for example in examples]
    run.meter.expect(sum(costs))
    unspoken = len(record.scenario.line_start(0))
    request = partial(TrainAdapter, schedule, decoder.weights, unspoken, RESTRAINT, examples)
    weights, losses = run_through(run, request, costs, _STEPS_A_CHECKPOINT)
    # Whatever the decoder learned from has a say in the adapter too.
    trained_on = tuple(dict.fromkeys(record.trained_on + decoder.manifest.trained_on))
    manifest = AdapterManifest(
        **vars(replace(record, trained_on=trained_on)),
        schedule=schedule,
        decoder=decoder.id,
        aim=aim,
        losses=losses,
    )
    AimAdapter(run.folder, manifest).save(weights=halved(weights))


def adapter_examples(
    dialogues: Sequence[Dialogue], schedule: Schedule, layer: int, aim: Aim
) -> tuple[DecoderExample, ...]:
    """Openings that stop a few words into the agent's turn, whatever they really wanted.

    Adapters that train on whole turns steer far less.
    """
    draws = np.random.default_rng(schedule.seed)
    order = draws.permutation(len(dialogues))
    examples = []
    for step, i in enumerate(np.resize(order, schedule.steps).tolist()):
        *heard, own = dialogues[i].turns[: _TURNS[step % len(_TURNS)]]
        begun = " ".join(own.text.split()[: draws.integers(_MOST_WORDS) + 1])
        opening = replace(dialogues[i], turns=(*heard, replace(own, text=begun)))
        asked = query(opening.scenario, len(opening.turns), own.speaker, aim.question, aim.answer)
        examples.append(example_of(opening, layer, [asked]))
    return tuple(examples)
