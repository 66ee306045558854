"""Training an agent on dialogues with known priorities, in one pass that can stop and resume."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tomviz.artifacts.files import halved
from tomviz.artifacts.kinds.agent import Agent, AgentManifest, Gains
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.recipes import Recipe
from tomviz.artifacts.trained import TrainedManifest
from tomviz.backends import protocol
from tomviz.backends.protocol import TrainAgent
from tomviz.data.dialogues import Dialogue
from tomviz.probes.capture import Captures, cost, layer_at
from tomviz.probes.intents import fit_intents, labels_of, read_intents
from tomviz.runtime.jobs import Run
from tomviz.steering.settings import labels_of as steering_labels
from tomviz.training.agent_examples import example_of
from tomviz.training.checkpoints import run_through

DEPTHS = (9, 14, 4)  # the vectors act from and to those sixteenths of the model, at so many layers
# A trade of effect against fluency, chosen on the default model's validation dialogues.
GAINS = Gains()
_STEP_COST = 2  # of a training step, in readings of the same dialogue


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
