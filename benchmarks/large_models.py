"""Estimates for the papers' model sizes, counted from their shapes. No weights are loaded.

Run it as `python benchmarks/large_models.py`.
"""

import pandas as pd
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from tomviz.belief.study.sweep import Design

_SHAPES = {"Llama 3.1 8B": (32, 4096, 14336, 32), "Llama 3.1 70B": (80, 8192, 28672, 64)}
_KEY_HEADS = 8
_STORIES, _TOKENS_A_STORY = 200, 600
_FOUR_BIT_BYTES = 4.5 / 8  # with a float32 scale for every 64 weights


def estimates(n_layers: int, width: int, inner: int, heads: int) -> dict[str, float]:
    config = LlamaConfig(
        num_hidden_layers=n_layers,
        hidden_size=width,
        intermediate_size=inner,
        num_attention_heads=heads,
        num_key_value_heads=_KEY_HEADS,
        vocab_size=128_256,
    )
    with torch.device("meta"):
        model = LlamaForCausalLM(config)
    total, head = model.num_parameters(), model.lm_head.weight.numel()
    blocks = total - 2 * head
    # An edit passes through the blocks above its own, which is about half of them.
    edits = Design().edits_per_layer * ((n_layers - 1) / 2 * blocks + n_layers * head)
    return {
        "Weights in float32, GB": 4 * total / 1e9,
        "Weights in bfloat16, GB": 2 * total / 1e9,
        "Weights in 4bit, GB": (_FOUR_BIT_BYTES * blocks + 2 * 2 * head) / 1e9,
        "Keys and values of 1,000 tokens in bfloat16, MB": (
            2 * 2 * n_layers * _KEY_HEADS * (width // heads) / 1e3
        ),
        f"A study of {_STORIES} stories, PFLOP": (
            2 * _STORIES * (edits + _TOKENS_A_STORY * blocks) / 1e15
        ),
    }


if __name__ == "__main__":
    print(pd.DataFrame({name: estimates(*shape) for name, shape in _SHAPES.items()}).round(1))
