"""The model that a person names, with any adapter."""

from pathlib import Path

from tomviz.artifacts.lookup import find_belief_adapter
from tomviz.artifacts.model import short_name
from tomviz.backends.protocol import Dtype, ModelSpec
from tomviz.data.files import existing_file, parse_json, read_text
from tomviz.errors import TomvizError


def subject(model: str, dtype: Dtype, adapter: str | None) -> ModelSpec:
    """A missing adapter, or one for another model, is refused before any model loads."""
    spec = ModelSpec(model, dtype).with_adapter(adapter)
    if folder := spec.peft_folder:
        _check_peft(folder, spec.stock.name)
    elif spec.adapter:
        find_belief_adapter(spec.name)
    return spec


def _check_peft(folder: Path, model: str) -> None:
    """Models are compared by their own names, since the same one lives in many folders."""
    existing_file(folder / "adapter_model.safetensors", "tomviz loads no pickled weights.")
    config = parse_json(read_text(existing_file(folder / "adapter_config.json")))
    if not (isinstance(config, dict) and config.get("peft_type") == "LORA"):
        raise TomvizError(f"The adapter in {folder} isn't a LoRA.")
    base = str(config.get("base_model_name_or_path") or model).rstrip("/\\")
    if short_name(base).lower() != short_name(model).lower():
        raise TomvizError(f"The adapter in {folder} is for {base}, and not {short_name(model)}.")
