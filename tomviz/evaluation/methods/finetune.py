"""Fine-tuning a LoRA for one run. With activations in the words' place, it is LatentQA."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from tomviz.core.recipes import Schedule
from tomviz.engine.latentqa import DecoderExample, Query, TrainDecoder
from tomviz.engine.run import run_through
from tomviz.evaluation.method import METHODS, Answerer, Evaluation
from tomviz.evaluation.methods import common
from tomviz.evaluation.task import Benchmark, Case, Response
from tomviz.evaluation.tasks.fantom import FANTOM
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.latentqa import answers as asking
from tomviz.negotiation.latentqa import questions
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic, cost_of, example_of, query

STEPS = 400
_RANK, _RATE = 8, 1e-3
_STEPS_A_CHECKPOINT = 10
_FANTOM_TOKENS = 64
_QUESTIONS_A_STEP = 4  # a step's memory grows with the square of its length

T = TypeVar("T")


class FineTuning(common.TailoredMethod):
    name, title, order = "finetune", "Fine-tuning", 3
    learns, options = True, ("steps",)

    def answerer(self, task: Benchmark, evaluation: Evaluation) -> Answerer:
        if task is FANTOM:
            return on_fantom(evaluation, layer=None)
        train = [dialogue for dialogue in corpus.campsite(Split.TRAIN) if dialogue.rounds]
        weights, budget = _tuned(evaluation, train, _rounds_example)
        answer = asking.answering_by(evaluation.run.client, weights)
        return replace(on_rounds(answer, None, budget), lora=weights)


def on_rounds(answer: asking.Answering, layer: int | None, *notes: str) -> Answerer:
    """It reads the activations of `layer`, or with none, the words."""

    def read(dialogue: Dialogue) -> asking.Stated:
        points = asking.of_rounds(dialogue)
        return asking.Stated(dialogue, asking.ask_points(answer, dialogue, layer, points))

    return common.from_readings(read, *notes)


def on_fantom(evaluation: Evaluation, layer: int | None) -> Answerer:
    def example(case: Case, answers: list[str]) -> DecoderExample:
        asked = (f"{prompt.question}\nAnswer:" for prompt in case.prompts)
        queries = tuple(Query(1, *pair) for pair in zip(asked, answers, strict=True))
        return DecoderExample((f"{case.prompts[0].context}\n\n",), (-1,), layer, queries)

    def training_example(case: Case, draws: np.random.Generator) -> DecoderExample:
        whole = example(case, [f" {truth}\n" for truth in case.truths])
        drawn = draws.permutation(len(whole.queries))[:_QUESTIONS_A_STEP].tolist()
        return replace(whole, queries=tuple(whole.queries[i] for i in drawn))

    weights, budget = _tuned(evaluation, common.fantom_for_training(evaluation), training_example)
    answer = asking.answering_by(evaluation.run.client, weights, _FANTOM_TOKENS)

    def respond(case: Case) -> list[Response]:
        return list(map(Response, answer(example(case, [""] * len(case.prompts)))))

    return Answerer(respond, ["It trained on FANToM's other conversations.", budget], weights)


def _tuned(
    evaluation: Evaluation,
    train: Sequence[T],
    example: Callable[[T, np.random.Generator], DecoderExample],
) -> tuple[Path, str]:
    """The LoRA's file, which lasts as long as the job, and a note on its budget."""
    run, schedule = evaluation.run, Schedule(evaluation.request.steps or STEPS, _RANK, _RATE)
    draws = np.random.default_rng(schedule.seed)
    order = np.resize(draws.permutation(len(train)), schedule.steps)
    examples = tuple(example(train[i], draws) for i in order.tolist())
    costs = list(map(cost_of, examples))
    run.meter.expect(sum(costs))
    request = partial(TrainDecoder, schedule, examples)
    weights, _ = run_through(run, request, costs, _STEPS_A_CHECKPOINT, f"LoRA-{run.folder.name}")
    note = (
        f"A LoRA of rank {schedule.rank} trained for {schedule.steps:,} steps of one conversation "
        "each, where the paper's had five epochs."
    )
    return run.job.save(("weights", run.folder.name), weights), note


def _rounds_example(dialogue: Dialogue, draws: np.random.Generator) -> DecoderExample:
    """All that is labelled up to a random round, which halves the cost of a step."""
    rounds = dialogue.rounds[: draws.integers(len(dialogue.rounds)) + 1]
    facts = [
        (Topic.REVEALED, one.turns, side, questions.say_revealed(ranking))
        for one in rounds
        for side, ranking in enumerate(one.desires)
        if ranking
    ]
    facts += [
        (Topic.INTENT, seen, turn.speaker, questions.say_intents(sorted(turn.intents)))
        for seen, turn in enumerate(dialogue.turns[: rounds[-1].turns], start=1)
        if turn.intents
    ]
    queries = (
        query(dialogue.scenario, seen, side, PHRASINGS[topic][0], f"{answer}\n")
        for topic, seen, side, answer in facts
    )
    return example_of(dialogue, None, queries)


METHODS.add(FineTuning())
