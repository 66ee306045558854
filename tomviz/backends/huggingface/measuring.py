"""What `tomviz bench` holds the fast paths against, measured where the model runs."""

import os
import time
from collections.abc import Callable

import torch
from torch import nn
from transformers import PreTrainedModel

from tomviz.backends.huggingface.blocks import find_blocks
from tomviz.backends.huggingface.kernels import speed_up
from tomviz.backends.huggingface.prefix_cache import Ids
from tomviz.backends.protocol import Gauges

_SIDE = {"cpu": 2048, "cuda": 8192}
_TRIES = 6


class Yardsticks:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._passes = 0
        model.register_forward_pre_hook(self._count)

    def gauges(self) -> Gauges:
        block, head = find_blocks(self._model)[0], self._model.get_output_embeddings()
        return Gauges(self._passes, os.getpid(), _flops(block), _flops(head))

    @torch.inference_mode()
    def peak(self) -> float:
        """Operations a second in a large square product: the best try of the better kernel."""
        device, side = self._model.device, _SIDE.get(self._model.device.type, 2048)
        layer = nn.Linear(side, side, bias=False, device=device, dtype=self._model.dtype)
        speed_up(layer)
        rows = torch.randn_like(layer.weight)
        kernels = (lambda: layer(rows), lambda: rows @ layer.weight)
        return 2 * side**3 / min(_seconds(kernel) for kernel in kernels * _TRIES)

    @torch.inference_mode()
    def generate(self, ids: Ids, count: int) -> list[int]:
        """That many tokens from transformers' own greedy `generate`."""
        prompt = torch.tensor([ids], device=self._model.device)
        said = self._model.generate(  # type: ignore[operator]
            prompt, do_sample=False, min_new_tokens=count, max_new_tokens=count
        )
        return said[0, len(ids) :].tolist()

    def _count(self, *_call: object) -> None:
        self._passes += 1


def _flops(module: nn.Module) -> int:
    """Of one row's products with the module's matrices."""
    return 2 * sum(weight.numel() for weight in module.parameters() if weight.dim() == 2)


def _seconds(kernel: Callable[[], torch.Tensor]) -> float:
    start = time.perf_counter()
    kernel()[0, 0].item()  # reading a value waits for a GPU
    return time.perf_counter() - start
