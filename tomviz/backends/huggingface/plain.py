"""The plain path: one whole forward pass for each prompt and each edit.

It works on any causal model, and is what the packed path is tested and timed against.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.backends.huggingface.blocks import find_blocks, tapped


class PlainPath:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._blocks = find_blocks(model)

    def read(self, ids: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The last token's block outputs, [layers, width], and its logits, [vocabulary]."""
        residuals: list[Tensor] = []

        def record(residual: Tensor) -> None:
            residuals.append(residual[0, -1].to("cpu", copy=True))

        with tapped(self._blocks, dict.fromkeys(range(len(self._blocks)), record)):
            logits = self.logits(ids)
        return torch.stack(residuals), logits

    def edit(self, ids: Sequence[int], layer: int, delta: Tensor) -> Tensor:
        """The logits after adding `delta` to block `layer`'s output at the last token."""

        def add(residual: Tensor) -> Tensor:
            edited = residual.clone()
            edited[0, -1] += delta.to(residual)
            return edited

        with tapped(self._blocks, {layer: add}):
            return self.logits(ids)

    @torch.inference_mode()
    def logits(self, ids: Sequence[int]) -> Tensor:
        input_ids = torch.tensor([ids], device=self._model.device)
        return self._model(input_ids, use_cache=False, logits_to_keep=1).logits[0, -1]
