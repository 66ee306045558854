"""Sentence embeddings, as sentence-transformers' mean-pooled models define them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from tomviz.engine.hub import fetch

_BATCH = 32
_MAX_TOKENS = 256


@torch.inference_mode()
def embed(name: str, texts: Sequence[str]) -> np.ndarray:
    """[texts, width], each of length 1."""
    tokenizer, model = _load(name)
    vectors = []
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        inputs = tokenizer(
            batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        states = model(**inputs).last_hidden_state
        vectors.append((states * inputs["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(vectors)).numpy()


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[PreTrainedTokenizerBase, PreTrainedModel]:
    folder, _ = fetch(name, lambda _: None)
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    model = AutoModel.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
    return tokenizer, model.eval()
