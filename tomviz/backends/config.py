"""What a model's config.json tells before its weights are loaded."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache

_LAYER_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")


def layer_count(model: str) -> int | None:
    config = _config(model)
    config = config.get("text_config") or config
    return next((config[key] for key in _LAYER_KEYS if isinstance(config.get(key), int)), None)


def model_type(model: str) -> str | None:
    """Its family, such as llama."""
    return _config(model).get("model_type")


def _config(model: str) -> dict[str, Any]:
    """Empty where it can't be had. If the model is at fault, loading it will say why."""
    with suppress(Exception):
        path = Path(model, "config.json")
        if not path.is_file():
            cached = try_to_load_from_cache(model, path.name)
            path = Path(str(cached or hf_hub_download(model, path.name)))
        return dict(json.loads(path.read_bytes()))
    return {}
