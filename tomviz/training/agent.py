"""Training an agent on CaSiNo, in one pass that can stop and resume."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.kinds.agent import Agent, AgentManifest, save_agent
from tomviz.artifacts.model import ModelInfo
from tomviz.artifacts.progress import Meter
from tomviz.artifacts.recipes import Recipe
from tomviz.artifacts.trained import TrainedManifest
from tomviz.backends import protocol
from tomviz.backends.protocol import TrainAgent
from tomviz.data.dialogues import Dialogue
from tomviz.probes.capture import Captures, cost, layer_at
from tomviz.probes.intents import fit_intents, labels_of, read_intents
from tomviz.runtime.client import Client
from tomviz.steering.vectors import DIALS
from tomviz.training.agent_examples import example_of
from tomviz.training.checkpoints import run_through

_DIAL_LAYERS = 4
_STEP_COST = 2  # of a training step, in readings of the same dialogue


def train_agent(
    job: Job,
    client: Client,
    dialogues: Sequence[Dialogue],
    folder: Path,
    record: TrainedManifest,
    meter: Meter,
) -> None:
    recipe = _recipe_for(record.model)
    meter.expect((1 + _STEP_COST) * cost(dialogues))
    intents = _intents(job, client, dialogues, recipe.dial_layers[0], meter)
    draws = np.random.default_rng(recipe.seed)
    order = draws.permutation(len(dialogues))
    lessons = tuple(example_of(dialogues[i], intents[i], draws) for i in order)
    costs = [_STEP_COST * cost([dialogues[i]]) for i in order]
    request = partial(TrainAgent, recipe, lessons)
    weights, losses = run_through(job, client, request, costs, folder, meter)
    dials = dict(zip(DIALS, weights.pop(protocol.DIALS), strict=True))
    manifest = AgentManifest(**vars(record), recipe=recipe, losses=losses)
    save_agent(Agent(folder, manifest, dials), weights)


def _recipe_for(model: ModelInfo) -> Recipe:
    spread = np.linspace(layer_at(model, 9), layer_at(model, 14), _DIAL_LAYERS).round()
    return Recipe(tuple(sorted({max(min(int(at), model.n_layers - 2), 0) for at in spread})))


def _intents(
    job: Job, client: Client, dialogues: Sequence[Dialogue], layer: int, meter: Meter
) -> list[np.ndarray]:
    """Each dialogue's intents. Most have no labels, and a probe supplies theirs."""
    captures = Captures(job, client, dialogues, [layer])
    captures.take(meter)
    features = captures.of([layer])
    probe = fit_intents(dialogues, features)
    return [
        labels_of([dialogue]) if dialogue.has_intents else read_intents(probe, own) > 0.5
        for dialogue, own in zip(dialogues, features, strict=True)
    ]
