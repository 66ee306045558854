"""Trained artifacts and recorded tours, as commands print them."""

import numpy as np

from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes, ProbesManifest
from tomviz.artifacts.kinds.recording import Recording
from tomviz.artifacts.lookup import TrainedArtifact
from tomviz.data.dialogues import Dialogue, Scene, Turn
from tomviz.probes.features import Features
from tomviz.probes.prices import estimate_prices
from tomviz.probes.reading import states_from
from tomviz.reports.summary import Summary, check_usable, summarise
from tomviz.steering.vectors import DIALS, SteeringSettings

_TURNS = (Turn(0, "Water, for $5."),)  # one mention in either scene
_MAX_WIDTH = 10**5


@summarise.register
def _of_part(part: TrainedArtifact) -> Summary:
    name, manifest = part.id, part.manifest
    value: dict[str, object] = {"id": name, "dialogues": len(manifest.trained_on)}
    lines = [f"{name}: from {value['dialogues']} dialogues"]
    if not isinstance(part, Adapter):
        layers = (
            part.manifest.recipe.dial_layers if isinstance(part, Agent) else part.manifest.layers
        )
        value["layers"] = layers
        lines[0] += f", at layers {list(layers)}"
    if isinstance(part, Agent | Decoder | Adapter):
        value["losses"] = losses = part.manifest.losses
        lines += [f"  loss {losses[0]:.2f} at first, and {losses[-1]:.2f} at the end"]
    return value | {"command": manifest.command}, lines


@summarise.register
def _of_recording(recording: Recording) -> Summary:
    manifest = recording.manifest
    line = f"{recording.id}: {manifest.flip.story.id}, and {len(manifest.exchanges)} exchanges"
    return {"id": recording.id, "manifest": manifest}, [line]


@check_usable.register
def _check_agent(agent: Agent) -> None:
    for dial in DIALS:
        SteeringSettings.of(dial).steering(agent)


@check_usable.register
def _check_probes(probes: Probes) -> None:
    states_from(probes.probes, Dialogue("", _TURNS), _blank(probes.manifest))


@check_usable.register
def _check_price_probes(probes: PriceProbes) -> None:
    bargain = Dialogue("", _TURNS, scenario=Scene.BARGAIN)
    estimate_prices(probes.probes, bargain, _blank(probes.manifest))


def _blank(reader: ProbesManifest) -> list[Features]:
    model, layers = reader.model, reader.layers
    if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
        raise ValueError("no such model has these layers")
    return [Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))] * len(layers)
