"""Every token's block outputs for a text, from passes that go no higher than they must."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from tomviz.engine.activation_cache import ActivationCache
from tomviz.engine.forward import Ids
from tomviz.engine.huggingface.blocks import find_blocks, recording
from tomviz.engine.huggingface.loader import Loaded


class Recorder:
    def __init__(self, loaded: Loaded, cache: ActivationCache) -> None:
        self._model = loaded.model
        self._identity = astuple(loaded.info)
        self._cache = cache

    def record(self, ids: Ids, layers: Sequence[int]) -> Tensor:
        """[layers, tokens, width], from a new pass under whatever hooks are on."""
        with recording(find_blocks(self._model), layers) as found:
            self._model(torch.tensor([ids], device=self._model.device), use_cache=False)
        return torch.stack([found[layer].to(self._model.device) for layer in layers])

    @torch.inference_mode()
    def cached(self, ids: Ids, layers: Sequence[int]) -> np.ndarray:
        """The same for the bare model, rounded alike whether or not it came from the cache."""
        keys = {layer: (self._identity, "trace", ids, layer) for layer in layers}
        stored = {layer: self._cache.get(key) for layer, key in keys.items()}
        if missing := [layer for layer, content in stored.items() if content is None]:
            for layer, residual in zip(missing, self.record(ids, missing), strict=True):
                stored[layer] = content = _compress(residual.to("cpu", torch.float32))
                self._cache.put(keys[layer], content)
        return np.stack([_expand(stored[layer] or b"") for layer in layers])


def _compress(residual: Tensor) -> bytes:
    """Half precision, scaled token by token because some activations overflow it."""
    scale = residual.abs().amax(-1, keepdim=True).clamp_min(1e-30)
    return safetensors.torch.save({"scaled": (residual / scale).half(), "scale": scale})


def _expand(content: bytes) -> np.ndarray:
    arrays = safetensors.torch.load(content)
    return (arrays["scaled"].float() * arrays["scale"]).numpy()
