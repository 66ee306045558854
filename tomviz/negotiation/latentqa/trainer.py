"""Training a decoder on every kind of question, and an adapter toward one of its answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import islice
from math import ceil

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.engine.latentqa import DecoderExample, Query, TrainAdapter, TrainDecoder
from tomviz.engine.run import Run, run_through
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.latentqa import questions, reasons, wordings
from tomviz.negotiation.latentqa.lessons import dealt, lesson_examples
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic, cost_of, example_of, query
from tomviz.negotiation.latentqa.result import (
    AdapterManifest,
    Aim,
    AimAdapter,
    Decoder,
    DecoderManifest,
)
from tomviz.negotiation.parts.result import TrainedManifest
from tomviz.negotiation.probes.features import layer_at
from tomviz.storage import digest
from tomviz.store.files import halved

DECODER_SCHEDULE = Schedule(steps=2400, rank=8, rate=6e-4)
LIGHT_SCHEDULE = Schedule(steps=1500, rank=8, rate=6e-4)
SECOND_STAGE = Schedule(steps=1000, rank=8, rate=8e-4)
_DEPTHS = (3, 9, 13)  # shallow, middle and deep, in sixteenths of the model

_SECOND_SCENARIO_EVERY = 6  # steps, where the dialogues are of two
_FURTHER_TURNS = 13  # at most, past the opening, by the end of the run
_OTHER_LAYERS_FROM = 0.4  # of the run
_OTHER_FACTS = 6  # at most, beside the priorities, in a step of a light decoder
_PRIORITY_TOPICS = {Topic.ORDER: 0.6, Topic.DESIRE: 0.2, Topic.BELIEF: 0.2}


ADAPTER_SCHEDULE = Schedule(steps=40, rank=2, rate=3e-3)
RESTRAINT = 0.4
_TURNS = (2, 1)  # so that each speaker is the agent in turn
_MOST_WORDS = 8
_STEPS_A_CHECKPOINT = 5  # few, since a page shows its progress

_Fact = tuple[int, int, Topic, str]
"""After how many turns, about which speaker, on what topic, and the answer."""


def layers_for(model: ModelInfo, asked: Sequence[int] | None, light: bool) -> tuple[int, ...]:
    depths = _DEPTHS[1:2] if light else _DEPTHS
    layers = sorted(set(asked or (layer_at(model, depth) for depth in depths)))
    if not 0 <= layers[0] <= layers[-1] < model.n_layers:
        raise TomvizError(f"{model.short_name} has layers 0 to {model.n_layers - 1}.")
    if light and layers[0] == model.n_layers - 1:
        raise TomvizError("A light decoder is the blocks above its layer. Choose a lower one.")
    return tuple(layers)


def second_stage_for(first: Schedule) -> Schedule:
    """A light decoder's second stage, which is cut or lengthened in step with its first."""
    steps = ceil(SECOND_STAGE.steps * first.steps / LIGHT_SCHEDULE.steps)
    return replace(SECOND_STAGE, steps=steps, rank=first.rank)


def second_stage_checksum(first: Schedule) -> str:
    return digest(astuple(second_stage_for(first)), wordings.definitions(), reasons.definitions())


def train_decoder(
    run: Run,
    dialogues: Sequence[Dialogue],
    record: TrainedManifest,
    schedule: Schedule,
    layers: tuple[int, ...],
    light: bool,
) -> None:
    middle = layers[len(layers) // 2]
    if second := second_stage_for(schedule) if light else None:
        whole = [dialogue for dialogue in dialogues if dialogue.priorities]
        stages = [
            (schedule, light_examples(whole, schedule, middle)),
            (second, lesson_examples(dialogues, second, middle)),
        ]
    else:
        stages = [(schedule, decoder_examples(dialogues, schedule, layers, middle))]
    run.meter.expect(sum(cost_of(example) for _, examples in stages for example in examples))
    weights: dict[str, np.ndarray] = {}
    losses: tuple[float, ...] = ()
    for stage, (own, examples) in enumerate(stages):
        request = partial(TrainDecoder, own, examples, light=light, start=weights)
        name = f"{run.folder.name}-{stage}" if stage else None
        weights, more = run_through(run, request, list(map(cost_of, examples)), name=name)
        losses += more
    manifest = DecoderManifest(
        **vars(record),
        schedule=schedule,
        layers=layers,
        layer=middle,
        losses=losses,
        light=light,
        second_stage=second,
    )
    Decoder(run.folder, manifest).save(weights=halved(weights))


def decoder_examples(
    dialogues: Sequence[Dialogue], schedule: Schedule, layers: Sequence[int], layer: int
) -> tuple[DecoderExample, ...]:
    """An example for each step.

    Openings hold most of what is to be learned and cost least, so the dialogues start short and
    lengthen. The run starts at `layer` alone, and later draws from all of `layers` alike.
    """
    draws = np.random.default_rng(schedule.seed)
    scenarios = dict.fromkeys(dialogue.scenario for dialogue in dialogues)
    decks = [dealt([d for d in dialogues if d.scenario == one], draws) for one in scenarios]
    steps = []
    for step in range(schedule.steps):
        done = step / schedule.steps
        dialogue = next(decks[0 if (step + 1) % _SECOND_SCENARIO_EVERY else -1])
        further = draws.integers(round(_FURTHER_TURNS * done**3) + 1)
        turns = min(_opening(dialogue) + int(further), len(dialogue.turns))
        queries = _queries(dialogue, _facts(dialogue, turns, draws), draws)
        read = layer if done < _OTHER_LAYERS_FROM else int(draws.choice(layers))
        steps.append(example_of(dialogue, read, queries))
    return tuple(steps)


def light_examples(
    dialogues: Sequence[Dialogue], schedule: Schedule, layer: int
) -> tuple[DecoderExample, ...]:
    """A whole dialogue for each step, since its placeholders are few, and a sample of its facts."""
    draws = np.random.default_rng(schedule.seed)
    steps = []
    for dialogue in islice(dealt(dialogues, draws), schedule.steps):
        facts = list(_facts(dialogue, len(dialogue.turns), draws))
        priorities, others = facts[:2], facts[2:]
        early = list(_facts(dialogue, _opening(dialogue), draws))[draws.integers(2)]
        sample = [others[i] for i in draws.permutation(len(others))[:_OTHER_FACTS]]
        queries = _queries(dialogue, [*priorities, early, *sample], draws)
        steps.append(example_of(dialogue, layer, queries))
    return tuple(steps)


def _queries(dialogue: Dialogue, facts: Iterable[_Fact], draws: np.random.Generator) -> list[Query]:
    return [
        query(dialogue.scenario, seen, agent, str(draws.choice(PHRASINGS[topic])), f"{said}\n")
        for seen, agent, topic, said in facts
    ]


def _opening(dialogue: Dialogue) -> int:
    """How many turns it takes for both speakers to name an item, or a price."""
    mentions = reversed(dialogue.mentions)
    first = {dialogue.turns[mention.turn].speaker: mention.turn for mention in mentions}
    return max(first.values()) + 1 if len(first) == 2 else len(dialogue.turns)


def _facts(dialogue: Dialogue, turns: int, draws: np.random.Generator) -> Iterator[_Fact]:
    for agent, price in enumerate(dialogue.prices or ()):
        yield turns, agent, Topic.PRICE, questions.say_price(price)
    for agent, order in enumerate(dialogue.priorities or ()):
        match draws.choice(list(_PRIORITY_TOPICS), p=list(_PRIORITY_TOPICS.values())):
            case Topic.ORDER:
                yield turns, agent, Topic.ORDER, questions.say_order(order)
            case Topic.DESIRE:
                yield turns, agent, Topic.DESIRE, questions.say_desire(order[0])
            case Topic.BELIEF:
                yield turns, 1 - agent, Topic.BELIEF, questions.say_belief(order[0])
    if rounds := [one for one in dialogue.rounds if one.turns <= turns]:
        for agent in (0, 1):
            one = rounds[draws.integers(len(rounds))]
            if ranking := one.desires[agent]:
                yield one.turns, agent, Topic.REVEALED, questions.say_revealed(ranking)
    for seen, turn in enumerate(dialogue.turns[:turns], start=1):
        if intents := sorted(turn.intents or ()):
            # In any order, so that an adapter can ask for any one of them first.
            shuffled = (intents[i] for i in draws.permutation(len(intents)))
            yield seen, turn.speaker, Topic.INTENT, questions.say_intents(shuffled)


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
