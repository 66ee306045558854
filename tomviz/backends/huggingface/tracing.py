"""Every token's block outputs for a text given line by line."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from tomviz.backends.activation_cache import ActivationCache
from tomviz.backends.huggingface.blocks import find_blocks, recording
from tomviz.backends.huggingface.loading import Loaded


class Tracer:
    def __init__(self, loaded: Loaded, cache: ActivationCache) -> None:
        self._model = loaded.model
        self._blocks = find_blocks(loaded.model)
        self._identity = astuple(loaded.info)
        self._cache = cache

    def residuals(self, ids: Sequence[int], layers: Sequence[int]) -> np.ndarray:
        """[layers, tokens, width], rounded alike whether or not they came from the cache."""
        keys = {layer: (self._identity, "trace", list(ids), layer) for layer in layers}
        stored = {layer: self._cache.get(key) for layer, key in keys.items()}
        if missing := [layer for layer, content in stored.items() if content is None]:
            with torch.inference_mode():
                computed = self.outputs(ids, missing)
            for layer, residual in computed.items():
                stored[layer] = content = _compress(residual.to("cpu", torch.float32))
                self._cache.put(keys[layer], content)
        return np.stack([_expand(stored[layer] or b"") for layer in layers])

    def outputs(self, ids: Sequence[int], layers: Sequence[int]) -> dict[int, Tensor]:
        """Each [tokens, width], from a new pass under whatever hooks are on."""
        with recording(self._blocks, layers) as found:
            self._model(torch.tensor([ids], device=self._model.device), use_cache=False)
        return found


def _compress(residual: Tensor) -> bytes:
    """Half precision, scaled token by token because some activations overflow it."""
    scale = residual.abs().amax(-1, keepdim=True).clamp_min(1e-30)
    return safetensors.torch.save({"scaled": (residual / scale).half(), "scale": scale})


def _expand(content: bytes) -> np.ndarray:
    arrays = safetensors.torch.load(content)
    return (arrays["scaled"].float() * arrays["scale"]).numpy()
