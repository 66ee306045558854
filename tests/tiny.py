"""Tiny random-weight models, saved as a user's local folder would be."""

from functools import cache

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from tomviz.backends.huggingface.lora import new_adapter
from tomviz.data.sources import load_stories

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
    model_type, settings = (FAMILIES | LONG)[family]
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **SIZES | settings)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)
