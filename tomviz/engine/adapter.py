"""A stored LoRA, whatever it was trained for, and its export to PEFT."""

from pathlib import Path
from typing import Any, ClassVar

import plotly.graph_objects as go

from tomviz.core.style import loss_line
from tomviz.engine.client import Client
from tomviz.engine.protocol import ExportAdapter, Lora
from tomviz.errors import TomvizError
from tomviz.store.files import write_folder
from tomviz.store.report import Report, Summary
from tomviz.store.result import Result


class Adapter(Result):
    """Each purpose is a kind of result, whose first array is the LoRA and whose manifest has the
    mean `losses` of each stretch of its training."""

    purpose: ClassVar[str]
    arrays: ClassVar[tuple[str, ...]] = ("weights",)

    @property
    def weights(self) -> Path:
        return self.array_file(self.arrays[0])

    @property
    def peft_weights(self) -> Path | None:
        return self.weights

    @property
    def lora(self) -> Lora:
        """For a reply to turn on. Its `control` disturbs the model as much."""
        return Lora(self.weights)

    @property
    def on_training(self) -> str:
        first, last = self.manifest.losses[0], self.manifest.losses[-1]
        return f"  It {self.purpose}. Its loss was {first:.2f} at first, and {last:.2f} at the end."


class AdapterReport(Report[Any]):
    @property
    def source(self) -> str:
        """What it learned from, as the end of a sentence."""
        raise NotImplementedError

    def summary(self) -> Summary:
        name, manifest = self.result.id, self.result.manifest
        lines = [f"{name}: from {self.source}", self.result.on_training]
        return {"id": name, "manifest": manifest}, lines

    def figures(self) -> dict[str, go.Figure]:
        return {"Training": loss_line(self.result.manifest.losses)}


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
