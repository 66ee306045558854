"""A Client whose model is in the test's own process, where the test can hook it."""

import pytest
import torch

from tomviz.engine.client import Client
from tomviz.engine.huggingface.engine import Engine
from tomviz.engine.huggingface.loader import Loaded, load
from tomviz.engine.protocol import Dtype, ModelSpec

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class InProcess(Client):
    """`model` is a folder, or a model that is loaded already."""

    def __init__(self, model, dtype=Dtype.FLOAT32, prefix_bytes=0):
        self.loaded = model if isinstance(model, Loaded) else load(ModelSpec(model, dtype))
        self.engine = Engine(self.loaded, prefix_bytes=prefix_bytes)

    @property
    def ready(self):
        return self.engine.ready

    def call(self, request, watch=None):
        return self.engine.answer(request)

    def count_rows(self):
        """A list that gets (layer, rows) each time that one of a Llama's blocks runs."""
        counts = []
        for layer, block in enumerate(self.loaded.model.model.layers):
            block.mlp.register_forward_hook(
                lambda _m, _i, out, layer=layer: counts.append((layer, out[..., 0].numel()))
            )
        return counts
