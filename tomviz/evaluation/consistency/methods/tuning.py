"""Training a LoRA for one run: a decoder of activations, or one that gets the words."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from tomviz.artifacts.recipes import Schedule
from tomviz.backends.latentqa_protocol import DecoderExample, TrainDecoder
from tomviz.evaluation.consistency.methods.interface import Bench
from tomviz.latentqa.examples import cost_of
from tomviz.training.checkpoints import run_through

STEPS = 400
_RANK, _RATE = 8, 1e-3
_STEPS_A_CHECKPOINT = 10

T = TypeVar("T")


def tuned(
    bench: Bench, cases: Sequence[T], quiz_of: Callable[[T, np.random.Generator], DecoderExample]
) -> tuple[Path, str]:
    """The LoRA's file, which lasts as long as the job, and a note on its budget."""
    schedule = Schedule(bench.request.steps or STEPS, _RANK, _RATE)
    draws, meter = np.random.default_rng(schedule.seed), bench.run.meter
    order = np.resize(draws.permutation(len(cases)), schedule.steps)
    quizzes = tuple(quiz_of(cases[i], draws) for i in order.tolist())
    costs = [cost_of(quiz) for quiz in quizzes]
    meter.expect(sum(costs))
    request, name = partial(TrainDecoder, schedule, quizzes), f"LoRA-{bench.name}"
    weights, _ = run_through(bench.run, request, costs, _STEPS_A_CHECKPOINT, name)
    note = (
        f"A LoRA of rank {schedule.rank} trained for {schedule.steps:,} steps of one conversation "
        "each, where the paper's had five epochs."
    )
    return bench.job.save(("weights", bench.name), weights), note
