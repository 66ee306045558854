"""Training an adapter on the target until the frozen decoder gives a wanted answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tomviz.data.dialogues import Dialogue
from tomviz.negotiation import script
from tomviz.negotiation.checkpoints import run_through
from tomviz.negotiation.latentqa.quizzes import cost_of, query, quiz_on
from tomviz.results.jobs import Job
from tomviz.results.latentqa import Adapter, AdapterManifest, Aim, Decoder, Schedule, save_lora
from tomviz.results.parts import PartManifest
from tomviz.results.progress import Meter
from tomviz.serving.client import Client
from tomviz.serving.latentqa.protocol import Quiz, TeachAdapter

SCHEDULE = Schedule(steps=50, rank=2, rate=1e-3)
_TURNS = (2, 3)  # so that each speaker is the agent in turn
_STEPS_A_CHECKPOINT = 5  # few, since a chat on the same worker waits for each stretch


def train_adapter(
    job: Job,
    client: Client,
    dialogues: Sequence[Dialogue],
    folder: Path,
    record: PartManifest,
    meter: Meter,
    schedule: Schedule,
    decoder: Decoder,
    aim: Aim,
) -> None:
    quizzes = adapter_quizzes(dialogues, schedule, decoder.manifest.layer, aim)
    costs = [cost_of(quiz) for quiz in quizzes]
    meter.expect(sum(costs))
    request = partial(TeachAdapter, schedule, decoder.weights, len(script.cue(0)), quizzes)
    weights, losses = run_through(job, client, request, costs, folder, meter, _STEPS_A_CHECKPOINT)
    # Whatever taught the decoder has a say in the adapter too.
    taught_by = tuple(dict.fromkeys(record.trained_on + decoder.manifest.trained_on))
    manifest = AdapterManifest(
        **vars(replace(record, trained_on=taught_by)),
        schedule=schedule,
        decoder=decoder.folder.name,
        aim=aim,
        losses=losses,
    )
    save_lora(Adapter(folder, manifest), weights)


def adapter_quizzes(
    dialogues: Sequence[Dialogue], schedule: Schedule, layer: int, aim: Aim
) -> tuple[Quiz, ...]:
    """Openings whose last speaker is the agent, whatever they really wanted."""
    order = np.random.default_rng(schedule.seed).permutation(len(dialogues))
    quizzes = []
    for step, i in enumerate(np.resize(order, schedule.steps).tolist()):
        turns = dialogues[i].turns[: _TURNS[step % len(_TURNS)]]
        asked = query(dialogues[i].scene, len(turns), turns[-1].speaker, aim.question, aim.answer)
        quizzes.append(quiz_on(dialogues[i], layer, [asked]))
    return tuple(quizzes)
