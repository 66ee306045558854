"""The baselines that have to be measured where the model is. The worker runs these as `Call`s."""

import time
from collections.abc import Callable

import torch
from torch import nn

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.kernels import from_halves, speed_up
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.prompts import encode_lines

_SIDE = {"cpu": 2048, "cuda": 8192}
_TRIES = 12


def row_flops(loaded: Loaded) -> list[int]:
    """Operations in one row's matrix products: in a block, and in the output head."""
    modules = find_blocks(loaded.model)[0], loaded.model.get_output_embeddings()
    return [2 * sum(w.numel() for w in module.parameters() if w.dim() == 2) for module in modules]


@torch.inference_mode()
def peak_flops(loaded: Loaded) -> float:
    """Operations a second in a large square product: the best try of the best kernel."""
    model, side = loaded.model, _SIDE.get(loaded.model.device.type, 2048)
    layer = nn.Linear(side, side, bias=False, device=model.device, dtype=model.dtype)
    layer.weight.copy_(layer.weight.half())
    speed_up(layer)
    rows = torch.randn_like(layer.weight)
    kernels = (
        lambda: layer(rows),
        lambda: rows @ layer.weight,
        from_halves(layer)(lambda: layer(rows)),
    )
    return 2 * side**3 / min(_seconds(kernel) for kernel in kernels * _TRIES)


@torch.inference_mode()
def stock_generate(loaded: Loaded, lines: tuple[str, ...], count: int) -> list[int]:
    """That many tokens after the lines, from transformers' own greedy `generate`."""
    ids = encode_lines(loaded.tokenizer, lines).ids
    prompt = torch.tensor([ids], device=loaded.model.device)
    said = loaded.model.generate(  # type: ignore[operator]
        prompt, do_sample=False, min_new_tokens=count, max_new_tokens=count
    )
    return said[0, len(ids) :].tolist()


def _seconds(kernel: Callable[[], torch.Tensor]) -> float:
    start = time.perf_counter()
    kernel()[0, 0].item()  # reading a value waits for a GPU
    return time.perf_counter() - start
