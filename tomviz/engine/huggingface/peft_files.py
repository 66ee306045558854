"""Adapters in the form that the PEFT library keeps them."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.peft_config import CONFIG, WEIGHTS
from tomviz.errors import TomvizError

_HALVES = {"down": "lora_A", "up": "lora_B"}


def inject(model: PreTrainedModel, folder: Path, **placing: Any) -> None:
    """Put PEFT's own layers into the model, with every weight of that adapter.

    Merging would round the adapter away in low precision, and would reach both of two tied weights.
    """
    from peft import PeftModel  # slow to import, and few models need it

    try:
        PeftModel.from_pretrained(
            model, folder, use_safetensors=True, strict_adapter_check="error", **placing
        )
        model.eval().requires_grad_(False)
        model(torch.tensor([[0]], device=model.device))  # some kinds fail only once they run
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise TomvizError(
            f"The adapter in {folder} doesn't fit {_described(model)}: {cause}"
        ) from error
    for block in find_blocks(model):
        for layer in block.modules():
            _merge_exact_dora(layer)


def _described(model: PreTrainedModel) -> str:
    if any(weight.is_meta for weight in model.parameters()):
        return "this model while some of its weights stay on disk"
    return "this quantised model" if getattr(model, "is_quantized", False) else "this model"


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
