"""A trained adapter as a PEFT folder."""

from pathlib import Path

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.files import write_folder
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.belief import BeliefAdapter
from tomviz.artifacts.kinds.latentqa import Adapter
from tomviz.backends.protocol import ExportAdapter
from tomviz.errors import TomvizError
from tomviz.runtime.client import Client


def lora_of(result: Artifact) -> Path:
    if isinstance(result, Agent):
        return result.adapter
    if isinstance(result, BeliefAdapter | Adapter):
        return result.weights
    raise TomvizError(f"{result.id} isn't an adapter. Name a belief, an agent or an adapter.")


def export_adapter(client: Client, result: Artifact, folder: Path) -> None:
    path, model = lora_of(result), client.ready.model
    if not result.manifest.model.fits(model):
        made_for = result.manifest.model.short_name
        raise TomvizError(f"{result.id} is for {made_for}, and not {model.short_name}.")
    write_folder(folder, client.call(ExportAdapter(path)))
