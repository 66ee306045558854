"""The model that a person names, with any adapter, checked before anything loads."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import cast

from tomviz.core.model import short_name, split_name
from tomviz.data.files import existing_file, existing_folder, parse_json, read_text
from tomviz.engine.adapter import Adapter
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.errors import MissingError, TomvizError
from tomviz.store.catalogue import find
from tomviz.store.result import KINDS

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


def subject(model: str, dtype: Dtype, adapter: str | None) -> ModelSpec:
    """A missing adapter, or one for another model, is refused before any model loads."""
    spec = ModelSpec(model, dtype).with_adapter(adapter)
    if folder := spec.peft_folder:
        check_peft(folder, spec.stock.name)
    elif spec.adapter:
        find_belief_adapter(spec.name)
    return spec


def taught_if_any(spec: ModelSpec) -> ModelSpec:
    """The model's taught twin, unless it has none or already has an adapter."""
    with suppress(MissingError):
        return spec if spec.adapter else subject(spec.name, spec.dtype, "belief")
    return spec


def find_belief_adapter(taught: str) -> Adapter:
    """The one that a taught model's name asks for: by its id, or else the longest trained."""
    stock, wanted = split_name(taught)
    command = shlex.join(["tomviz", "train", "belief", "--model", stock])
    return find(
        cast(type[Adapter], KINDS["belief"]),
        stock,
        where=lambda one: wanted in (one.kind, one.id),
        missing=f"{short_name(stock)} has no adapter {wanted!r}. Run `{command}`.",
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
