"""Training an agent on human dialogues, with each vector on during the turns that act on it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Recipe
from tomviz.engine import protocol
from tomviz.engine.protocol import AgentExample, TrainAgent
from tomviz.engine.run import Run, run_through
from tomviz.negotiation.agent.result import Agent, AgentManifest, Gains
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent
from tomviz.negotiation.parts.result import TrainedManifest
from tomviz.negotiation.probes.features import Captures, cost, layer_at
from tomviz.negotiation.probes.intents import fit_intents, labels_of, read_intents
from tomviz.negotiation.scenarios.scenario import items_in
from tomviz.negotiation.steering import labels_of as steering_labels
from tomviz.store.files import halved

DEPTHS = (9, 14, 4)  # the vectors act from and to those sixteenths of the model, at so many layers
# A trade of effect against fluency, chosen on the default model's validation dialogues.
GAINS = Gains(2.1, 2.1, 1.4, {Intent.DESCRIBE_NEED: 0.8, Intent.BUILD_RAPPORT: -0.8})
_STEP_COST = 2  # of a training step, in readings of the same dialogue

# How often a turn keeps (its item labels, its intent labels). The agent has to learn to speak with
# none, as the plain agent does, and with either kind alone.
_KEPT = {(True, True): 0.4, (True, False): 0.2, (False, True): 0.15, (False, False): 0.25}


def train_agent(
    run: Run, dialogues: Sequence[Dialogue], record: TrainedManifest, recipe: Recipe
) -> None:
    run.meter.expect((1 + _STEP_COST) * cost(dialogues))
    intents = _intents(run, dialogues, recipe.dial_layers[0])
    draws = np.random.default_rng(recipe.seed)
    order = draws.permutation(len(dialogues))
    examples = tuple(example_of(dialogues[i], intents[i], draws) for i in order)
    costs = [_STEP_COST * cost([dialogues[i]]) for i in order]
    request = partial(TrainAgent, recipe, examples)
    weights, losses = run_through(run, request, costs)
    vectors = dict(
        zip(steering_labels(record.scenario), weights.pop(protocol.VECTORS), strict=True)
    )
    manifest = AgentManifest(**vars(record), recipe=recipe, losses=losses, gains=GAINS)
    Agent(run.folder, manifest).save(adapter=halved(weights), dials=vectors)


def recipe_for(model: ModelInfo) -> Recipe:
    lowest, highest, count = DEPTHS
    spread = np.linspace(layer_at(model, lowest), layer_at(model, highest), count).round()
    return Recipe(tuple(sorted({max(min(int(at), model.n_layers - 2), 0) for at in spread})))


def _intents(run: Run, dialogues: Sequence[Dialogue], layer: int) -> list[np.ndarray]:
    """Each dialogue's intents. Most have no labels, and a probe supplies theirs."""
    captures = Captures(run.job, run.client, dialogues, [layer])
    captures.take(run.meter)
    features = captures.of([layer])
    probe = fit_intents(dialogues, features)
    return [
        labels_of([dialogue]) if dialogue.has_intents else read_intents(probe, own) > 0.5
        for dialogue, own in zip(dialogues, features, strict=True)
    ]


def example_of(dialogue: Dialogue, intents: np.ndarray, draws: np.random.Generator) -> AgentExample:
    """`intents` is [turns, intents]. The labels' columns are in the order of `labels_of`."""
    kept = draws.choice(np.array(list(_KEPT)), len(intents), p=list(_KEPT.values()))
    labels = np.hstack([_item_labels(dialogue) * kept[:, :1], intents * kept[:, 1:]])
    lines = dialogue.scenario.script(dialogue.turns)
    starts = (dialogue.scenario.line_start(turn.speaker) for turn in dialogue.turns)
    unspoken = (len(lines[0]), *map(len, starts))
    return AgentExample(lines, unspoken, np.pad(labels, ((1, 0), (0, 0))).astype(np.float32))


def _item_labels(dialogue: Dialogue) -> np.ndarray:
    """[turns, 2 × items]: the speaker's top item and the other's, in the turns that act on them.

    Most turns show neither. A vector that was on in those too would learn that it rarely matters.
    """
    assert dialogue.priorities
    heard: tuple[set[str], set[str]] = (set(), set())
    rows, items = [], dialogue.scenario.items
    for turn in dialogue.turns:
        own, theirs = (dialogue.priorities[side][0] for side in (turn.speaker, 1 - turn.speaker))
        named = [mention.what for mention in items_in(turn.text, dialogue.scenario)]
        believes = theirs in named and theirs in heard[turn.speaker]
        others = [item for item in named if item == own or not (believes and item == theirs)]
        desires = others[:1] == [own]
        rows.append(
            [*(desires and i == own for i in items), *(believes and i == theirs for i in items)]
        )
        heard[1 - turn.speaker].update(named)
    return np.array(rows)
