"""Tiny random-weight models, saved as a user's local folder would be."""

from copy import deepcopy
from functools import cache

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedTokenizerFast,
)

from tomviz.belief.stories.sources import load_stories
from tomviz.engine.huggingface.lora import new_adapter

VOCABULARY = 1500
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}"
    "{% if m.role == 'system' %}{{ raise_exception('no system turn') }}{% endif %}"
    "<turn>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "max_position_embeddings": 512,
    "initializer_range": 0.2,  # large enough that attention and edits really move the logits
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": 1,
}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8, "intermediate_size": 48}
FAMILIES = {
    "llama": ("llama", GROUPED),
    "qwen2": ("qwen2", GROUPED),
    "qwen3": ("qwen3", GROUPED),
    "gemma": ("gemma", GROUPED),
    "gemma2": (
        "gemma2",
        {**GROUPED, "attn_logit_softcapping": 0.5, "final_logit_softcapping": 3.0},
    ),
    "gemma3": ("gemma3_text", GROUPED),
    "mistral": ("mistral", GROUPED),
    "gpt2": ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    "mistral-short-window": ("mistral", {**GROUPED, "sliding_window": 16}),
    "bloom": ("bloom", {}),  # position biases, and blocks that return tuples
}
WINDOWED = {
    **GROUPED,
    "sliding_window": 8,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
}
LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
EYES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
}
# Each has something that a plain Llama lacks, and gets one test of everything.
UNUSUAL = {
    "gemma3-windows": ("gemma3_text", WINDOWED),
    "phi3": (
        "phi3",
        {**GROUPED, "original_max_position_embeddings": 128, "rope_parameters": LONGROPE},
    ),
    "smollm3": ("smollm3", {**GROUPED, "no_rope_layer_interval": 2}),
    "gpt-oss": ("gpt_oss", {**GROUPED, "num_local_experts": 2, "num_experts_per_tok": 2}),
    "lfm2": ("lfm2", {**GROUPED, "layer_types": ["conv", "full_attention"] * 2}),
    "granite-hybrid": (
        "granitemoehybrid",
        {**GROUPED, "layer_types": ["mamba", "attention"] * 2, "num_local_experts": 0}
        | {"mamba_n_heads": 4, "mamba_d_state": 4, "mamba_chunk_size": 8},
    ),
    "gemma4-shared-keys": (
        "gemma4_text",
        {**WINDOWED, "sliding_window": 256, "num_kv_shared_layers": 2, "global_head_dim": 8}
        | {"vocab_size_per_layer_input": VOCABULARY, "hidden_size_per_layer_input": 4},
    ),
    "gemma3n": (
        "gemma3n_text",
        {**WINDOWED, "num_kv_shared_layers": 2, "vocab_size_per_layer_input": VOCABULARY},
    ),
}
# Text models inside ones that can see, with the settings of each one's vision tower.
NESTED = {
    "gemma3-vision": ("gemma3", GROUPED, {**EYES, "image_size": 28, "patch_size": 14}),
    "mistral3": ("mistral3", {**GROUPED, "model_type": "mistral"}, {**EYES, "head_dim": 8}),
    "qwen3-vl": (
        "qwen3_vl",
        {**GROUPED, "rope_parameters": {"rope_type": "default", "mrope_section": [2, 1, 1]}},
        {"hidden_size": 16, "intermediate_size": 16, "depth": 4, "num_heads": 2},
    ),
}
LONG = {"llama-long": ("llama", {**GROUPED, "max_position_embeddings": 4096})}  # for dialogues


@cache
def _trained():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - 8,
        special_tokens=["<s>", "</s>", "<turn>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    stories = load_stories("builtin").stories
    tokenizer.train_from_iterator((f"{s.true_belief.story} {s.question}" for s in stories), trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return tokenizer.to_str()


@cache
def tokenizer(chat_template=CHAT_TEMPLATE):
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(_trained()),
        bos_token="<s>",
        eos_token="</s>",
        chat_template=chat_template,
    )


def lora(blocks, layers, seed=0):
    """Random weights for a LoRA on every linear map of those blocks."""
    draws, fresh = torch.Generator().manual_seed(seed), new_adapter(blocks, layers, 4, 0)
    return {name: torch.randn(w.shape, generator=draws) / 4 for name, w in fresh.items()}


def save(family, folder):
    torch.manual_seed(0)
    if family in NESTED:
        model_type, text, vision = deepcopy(NESTED[family])
        config = AutoConfig.for_model(model_type, text_config=SIZES | text, vision_config=vision)
        AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    else:
        model_type, settings = deepcopy((FAMILIES | LONG | UNUSUAL)[family])
        config = AutoConfig.for_model(model_type, **SIZES | settings)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)
