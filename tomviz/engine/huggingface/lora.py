"""Low-rank adapters (LoRA): our own as hooks that end with their request, and PEFT's folders."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.peft_folder import CONFIG, WEIGHTS
from tomviz.errors import TomvizError

Adapter = Mapping[str, Tensor]
"""`LAYER.MODULE.down`, [rank, inputs], and `LAYER.MODULE.up`, [outputs, rank], for each module."""
_HALVES = {"down": "lora_A", "up": "lora_B"}


def new_adapter(
    blocks: Sequence[nn.Module], layers: Iterable[int], rank: int, seed: int
) -> dict[str, Tensor]:
    """An adapter that changes nothing yet, on every linear map of those layers."""
    adapter, draws = {}, torch.Generator().manual_seed(seed)
    for layer in layers:
        for name, inputs, outputs in _linear_maps(blocks[layer], str(layer)):
            adapter[f"{name}.down"] = torch.randn(rank, inputs, generator=draws) / inputs**0.5
            adapter[f"{name}.up"] = torch.zeros(outputs, rank)
    return adapter


@lru_cache(maxsize=32)
def load_adapter(path: Path, model: PreTrainedModel) -> Adapter:
    tensors = safetensors.torch.load_file(path)
    # A tensor first made under inference mode could never take part in training.
    with torch.inference_mode(False):
        return {name: t.to(model.device, model.dtype, copy=True) for name, t in tensors.items()}


def scrambled(adapter: Adapter, seed: int) -> Adapter:
    """A control of the same size: each map writes to a random direction in place of its own."""
    draws = torch.Generator().manual_seed(seed)

    def scramble(up: Tensor) -> Tensor:
        signs = torch.randint(2, (len(up), 1), generator=draws) * 2 - 1
        return up[torch.randperm(len(up), generator=draws)] * signs.to(up)

    return {k: scramble(w) if k.endswith(".up") else w for k, w in sorted(adapter.items())}


@contextmanager
def adapted(
    blocks: Sequence[nn.Module], adapter: Adapter, gate: Tensor | None = None
) -> Iterator[None]:
    """`gate`, which broadcasts to [batch, tokens, 1], is the adapter's strength at each token."""
    with ExitStack() as stack:
        for hook in attach(blocks, adapter, gate):
            stack.enter_context(hook)
        yield


def attach(
    blocks: Sequence[nn.Module], adapter: Adapter, gate: Tensor | None = None
) -> list[RemovableHandle]:
    hooks = []
    for path in (key.removesuffix(".down") for key in adapter if key.endswith(".down")):
        layer, _, name = path.partition(".")
        add = partial(_add, adapter[f"{path}.down"], adapter[f"{path}.up"], gate)
        hooks.append(blocks[int(layer)].get_submodule(name).register_forward_hook(add))
    return hooks


def _linear_maps(module: nn.Module, name: str) -> Iterator[tuple[str, int, int]]:
    """Each one's name, inputs and outputs. One of PEFT's layers counts as the map that it wraps."""
    base = getattr(module, "base_layer", module)
    if isinstance(base, nn.Linear):
        yield name, base.in_features, base.out_features
    elif isinstance(base, Conv1D):
        yield name, base.nx, base.nf
    else:
        for own, child in module.named_children():
            yield from _linear_maps(child, f"{name}.{own}")


def _add(
    down: Tensor,
    up: Tensor,
    gate: Tensor | None,
    _module: nn.Module,
    inputs: tuple[Tensor],
    output: Tensor,
) -> Tensor:
    low = nn.functional.linear(inputs[0].to(output), down.to(output))
    if gate is not None:
        low = low * gate.to(low)
    return output.flatten(0, -2).addmm(low.flatten(0, -2), up.to(output).T).view_as(output)


def inject(model: PreTrainedModel, folder: Path, **placing: Any) -> None:
    """Put PEFT's own layers into the model, with every weight of that adapter.

    Merging would round the adapter away in low precision, and would reach both of two tied weights.
    """
    from peft import PeftModel  # slow to import, and few models need it

    if "disk" in getattr(model, "hf_device_map", {}).values():
        # PEFT would write a second copy of the whole model under the working directory.
        raise TomvizError(
            f"The adapter in {folder} can't be used while some of the model's weights stay on "
            "disk. Choose a smaller --dtype, or merge the adapter and give the merged model."
        )
    try:
        PeftModel.from_pretrained(
            model, folder, use_safetensors=True, strict_adapter_check="error", **placing
        )
        model.eval().requires_grad_(False)
        model(torch.tensor([[0]], device=model.device))  # some kinds fail only once they run
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        which = "this quantised model" if getattr(model, "is_quantized", False) else "this model"
        raise TomvizError(f"The adapter in {folder} doesn't fit {which}: {cause}") from error
    for block in find_blocks(model):
        for layer in block.modules():
            _merge_exact_dora(layer)


def _merge_exact_dora(layer: Any) -> None:
    """An unmerged DoRA works out its whole weight for each token. In float32 it needn't."""
    base = layer.base_layer if getattr(layer, "lora_magnitude_vector", None) else None
    if isinstance(base, nn.Linear) and base.weight.dtype == torch.float32:
        layer.merge()


def exported(model: PreTrainedModel, name: str, path: Path) -> dict[str, bytes]:
    """Our adapters have no scale of their own, which in PEFT means an alpha equal to the rank."""
    blocks, names = find_blocks(model), {module: own for own, module in model.named_modules()}
    tensors, targets, rank = {}, {}, 0
    for key, weight in safetensors.torch.load_file(path).items():
        layer, *inside, half = key.split(".")
        module = blocks[int(layer)].get_submodule(".".join(inside))
        targets[names[module]], rank = module, len(weight) if half == "down" else rank
        tensors[f"base_model.model.{names[module]}.{_HALVES[half]}.weight"] = weight.float()
    config = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": name,
        "r": rank,
        "lora_alpha": rank,
        "target_modules": sorted(targets),
        "fan_in_fan_out": any(isinstance(module, Conv1D) for module in targets.values()),
    }
    text = json.dumps(config, indent=2).encode()
    return {CONFIG: text, WEIGHTS: safetensors.torch.save(tensors)}
