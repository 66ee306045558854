"""Adapters in the form that the PEFT library keeps them."""

import json
from pathlib import Path

import safetensors.torch
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from tomviz.backends.huggingface.blocks import find_blocks
from tomviz.errors import TomvizError

WEIGHTS = "adapter_model.safetensors"
_HALVES = {"down": "lora_A", "up": "lora_B"}


def merged(model: PreTrainedModel, folder: Path) -> PreTrainedModel:
    """With that adapter added into its weights."""
    from peft import PeftModel  # slow to import, and few models need it

    try:
        adapted = PeftModel.from_pretrained(model, folder, use_safetensors=True)
        whole: PreTrainedModel = adapted.merge_and_unload()
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise TomvizError(f"The adapter in {folder} doesn't fit this model: {cause}") from error
    return whole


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
    return {"adapter_config.json": text, WEIGHTS: safetensors.torch.save(tensors)}
