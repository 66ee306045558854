"""Checking the folder of someone else's LoRA, with no need of torch or of the results."""

import re
from pathlib import Path

from tomviz.core.model import short_name
from tomviz.data.files import existing_file, existing_folder, parse_json, read_text
from tomviz.errors import TomvizError

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_UNSUPPORTED = {
    "layer_replication": "repeats layers, which makes another model of it. Merge it with PEFT, and "
    "give the saved folder as the model",
    "alora_invocation_tokens": "is an activated LoRA, which acts only after certain tokens. tomviz "
    "applies an adapter to every token",
}
_IN_HUB_CACHE = re.compile(r"models--(?:[^/\\]+?--)?([^/\\]+)")
_PRECISION = re.compile(
    r"(?:[-_.](?:unsloth|bnb|gptq|awq|hqq|quanti[sz]ed|dynamic|\d+-?bits?|(?:int|b?fp?|nf)\d+"
    r"|w\d+a\d+))+$"
)


def check_peft(folder: Path, model: str) -> None:
    """Refuse anything but a LoRA for that model which can act as it does in PEFT."""
    existing_file(folder / WEIGHTS, "tomviz loads no pickled weights.")
    config = parse_json(read_text(existing_file(folder / CONFIG)))
    if not (isinstance(config, dict) and config.get("peft_type") == "LORA"):
        raise TomvizError(f"The adapter in {folder} isn't a LoRA.")
    for setting, cause in _UNSUPPORTED.items():
        if config.get(setting):
            raise TomvizError(f"The adapter in {folder} sets {setting}: it {cause}.")
    if str(config.get("init_lora_weights")).startswith("pissa_niter"):
        raise TomvizError(
            f"The adapter in {folder} began from a randomised PiSSA, which changes the model "
            "differently at each load. Save it as a plain LoRA, with PEFT's "
            "path_initial_model_for_weight_conversion."
        )
    base = str(config.get("base_model_name_or_path") or model)
    if _own_name(base) != _own_name(model):
        raise TomvizError(
            f"The adapter in {folder} is for {base}, and not {short_name(model)}. If those are "
            f"one model, correct base_model_name_or_path in its {CONFIG}."
        )


def _own_name(model: str) -> str:
    """The same weights go by many owners, folders and precisions."""
    path = str(folder.resolve()) if (folder := existing_folder(model)) else model
    name = cached[1] if (cached := _IN_HUB_CACHE.search(path)) else short_name(path.rstrip("/\\"))
    return _PRECISION.sub("", name.lower()).removeprefix("meta-")
