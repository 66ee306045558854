"""What a negotiator's trained parts say for themselves."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tomviz.engine.adapter import Adapter, AdapterReport
from tomviz.negotiation.agent.result import AgentManifest
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.latentqa.result import AdapterManifest
from tomviz.negotiation.probes.features import Features
from tomviz.negotiation.probes.reader import reading_from
from tomviz.negotiation.steering import SteeringSettings, labels_of, vectors_for
from tomviz.store.report import Report, Summary

_MAX_WIDTH = 10**5


class PartReport(Report[Any]):
    def summary(self) -> Summary:
        part = self.result
        name, own = part.id, part.manifest
        value: dict[str, object] = {"id": name, "dialogues": len(own.trained_on)}
        lines = [f"{name}: from {value['dialogues']} dialogues"]
        if not isinstance(own, AdapterManifest):
            layers = own.recipe.dial_layers if isinstance(own, AgentManifest) else own.layers
            value["layers"] = layers
            lines[0] += f", at layers {list(layers)}"
        if isinstance(part, Adapter):
            value["losses"] = own.losses
            lines += [part.on_training]
        return value | {"command": own.command}, lines

    def figures(self) -> dict[str, go.Figure]:
        return AdapterReport(self.result).figures() if isinstance(self.result, Adapter) else {}


class AgentReport(PartReport):
    def check(self) -> None:
        agent = self.result
        for label in labels_of(agent.manifest.scenario):
            vectors_for(SteeringSettings.of(label), agent)


class ProbesReport(PartReport):
    def check(self) -> None:
        """Read a turn with one mention, from features of the shape that the probes should take."""
        probes = self.result
        manifest = probes.manifest
        model, layers, scenario = manifest.model, manifest.layers, manifest.scenario
        if not (0 <= min(layers) <= max(layers) < model.n_layers and model.width < _MAX_WIDTH):
            raise ValueError("no such model has these layers")
        turn = Turn(0, "$5" if scenario.is_priced else scenario.items[0])
        features = Features(*(np.zeros((1, n * model.width)) for n in (3, 2, 1)))
        reading_from(probes, Dialogue("", (turn,), scenario=scenario), [features] * len(layers))
