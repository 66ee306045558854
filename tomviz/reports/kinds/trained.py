"""Trained artifacts and recorded tours, as commands print them."""

import numpy as np

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes, ProbesManifest
from tomviz.artifacts.kinds.recording import Recording
from tomviz.artifacts.lookup import TrainedArtifact
from tomviz.data.dialogues import Dialogue, Turn
from tomviz.probes.features import Features
from tomviz.probes.prices import estimate_prices
from tomviz.probes.reading import states_from
from tomviz.reports.summary import Summary, check_usable, summarise
from tomviz.steering.settings import SteeringSettings, labels_of
from tomviz.steering.vectors import vectors_for

_MAX_WIDTH = 10**5


@summarise.register
def _of_trained(artifact: TrainedArtifact) -> Summary:
    name, manifest = artifact.id, artifact.manifest
    value: dict[str, object] = {"id": name, "dialogues": len(manifest.trained_on)}
    lines = [f"{name}: from {value['dialogues']} dialogues"]
    if not isinstance(artifact, Adapter):
        layers = (
            artifact.manifest.recipe.dial_layers
            if isinstance(artifact, Agent)
            else artifact.manifest.layers
        )
        value["layers"] = layers
        lines[0] += f", at layers {list(layers)}"
    if isinstance(artifact, Agent | Decoder | Adapter):
        value["losses"] = losses = artifact.manifest.losses
        lines += [f"  loss {losses[0]:.2f} at first, and {losses[-1]:.2f} at the end"]
    return value | {"command": manifest.command}, lines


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
def _check_probes(probes: Probes) -> None:
    states_from(probes.probes, *_blank(probes.manifest))


@check_usable.register
def _check_price_probes(probes: PriceProbes) -> None:
    estimate_prices(probes.probes, *_blank(probes.manifest))


def _blank(manifest: ProbesManifest) -> tuple[Dialogue, list[Features]]:
    """A turn with one mention, and features of the shape that the probes should take."""
    model, layers, scenario = manifest.model, manifest.layers, manifest.scenario
    if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
        raise ValueError("no such model has these layers")
    turn = Turn(0, "$5" if scenario.is_priced else scenario.items[0])
    features = Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))
    return Dialogue("", (turn,), scenario=scenario), [features] * len(layers)
