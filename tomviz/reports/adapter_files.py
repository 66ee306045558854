"""A trained adapter as a PEFT folder."""

from pathlib import Path

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.files import write_folder
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.belief import BeliefAdapter
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun
from tomviz.artifacts.kinds.latentqa import Adapter
from tomviz.backends.protocol import ExportAdapter
from tomviz.errors import TomvizError
from tomviz.evaluation.methods.finetune import FineTuning
from tomviz.runtime.client import Client


def lora_of(result: Artifact) -> Path:
    if isinstance(result, Agent):
        return result.adapter
    if isinstance(result, BeliefAdapter | Adapter):
        return result.weights
    is_tuned = isinstance(result, BenchmarkRun) and result.manifest.method == FineTuning.name
    if is_tuned and (path := result.array_file("lora")).exists():
        return path
    raise TomvizError(
        f"{result.id} has no LoRA that PEFT could use. Name a belief, an agent, an adapter, or a "
        "fine-tuning run of your own."
    )


def export_adapter(client: Client, result: Artifact, folder: Path) -> None:
    path, model = lora_of(result), client.ready.model
    if not result.manifest.model.fits(model):
        made_for = result.manifest.model.short_name
        raise TomvizError(f"{result.id} is for {made_for}, and not {model.short_name}.")
    write_folder(folder, client.call(ExportAdapter(path)))
