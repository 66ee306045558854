"""A trained adapter as a PEFT folder."""

from pathlib import Path

from tomviz.engine.client import Client
from tomviz.engine.protocol import ExportAdapter
from tomviz.errors import TomvizError
from tomviz.store.files import write_folder
from tomviz.store.result import Result


def lora_of(result: Result) -> Path:
    if path := result.peft_weights:
        return path
    raise TomvizError(
        f"{result.id} has no LoRA that PEFT could use. Name a belief, an agent, an adapter, or a "
        "fine-tuning run of your own."
    )


def export_adapter(client: Client, result: Result, folder: Path) -> None:
    path, model = lora_of(result), client.ready.model
    if not result.manifest.model.fits(model):
        made_for = result.manifest.model.short_name
        raise TomvizError(f"{result.id} is for {made_for}, and not {model.short_name}.")
    write_folder(folder, client.call(ExportAdapter(path)))
