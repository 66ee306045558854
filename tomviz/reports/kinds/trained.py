"""Trained artifacts and recorded tours, as commands print them."""

import numpy as np

from tomviz.artifacts.kinds.agent import Agent, AgentManifest
from tomviz.artifacts.kinds.latentqa import Adapter, AdapterManifest, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes
from tomviz.artifacts.kinds.recording import Recording
from tomviz.artifacts.lookup import TrainedArtifact
from tomviz.data.dialogues import Dialogue, Turn
from tomviz.probes.features import Features
from tomviz.probes.reading import reading_from
from tomviz.reports.summary import Summary, check_usable, summarise
from tomviz.steering.settings import SteeringSettings, labels_of
from tomviz.steering.vectors import vectors_for

_MAX_WIDTH = 10**5


@summarise.register
def _of_trained(artifact: TrainedArtifact) -> Summary:
    name, own = artifact.id, artifact.manifest
    value: dict[str, object] = {"id": name, "dialogues": len(own.trained_on)}
    lines = [f"{name}: from {value['dialogues']} dialogues"]
    if not isinstance(own, AdapterManifest):
        layers = own.recipe.dial_layers if isinstance(own, AgentManifest) else own.layers
        value["layers"] = layers
        lines[0] += f", at layers {list(layers)}"
    if isinstance(artifact, Agent | Decoder | Adapter):
        value["losses"] = losses = artifact.manifest.losses
        lines += [f"  loss {losses[0]:.2f} at first, and {losses[-1]:.2f} at the end"]
    return value | {"command": own.command}, lines


@summarise.register
def _of_recording(recording: Recording) -> Summary:
    manifest = recording.manifest
    line = f"{recording.id}: {manifest.flip.story.id}, and {len(manifest.exchanges)} exchanges"
    return {"id": recording.id, "manifest": manifest}, [line]


@check_usable.register
def _check_agent(agent: Agent) -> None:
    for label in labels_of(agent.manifest.scenario):
        vectors_for(SteeringSettings.of(label), agent)


@check_usable.register
def _check_probes(probes: Probes | PriceProbes) -> None:
    """Read a turn with one mention, from features of the shape that the probes should take."""
    manifest = probes.manifest
    model, layers, scenario = manifest.model, manifest.layers, manifest.scenario
    if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
        raise ValueError("no such model has these layers")
    turn = Turn(0, "$5" if scenario.is_priced else scenario.items[0])
    features = Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))
    reading_from(probes, Dialogue("", (turn,), scenario=scenario), [features] * len(layers))
