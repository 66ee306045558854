"""A stored LoRA, whatever it was trained for."""

from pathlib import Path
from typing import ClassVar

from tomviz.engine.protocol import Lora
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
