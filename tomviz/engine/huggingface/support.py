"""Which of tomviz's paths a model's architecture allows, and why not the others."""

from functools import lru_cache

import torch
from torch import nn
from transformers import PreTrainedModel

from tomviz.core.sites import Add, Site
from tomviz.engine.forward import Forward, Input
from tomviz.engine.huggingface.attention import UnusualAttentionError
from tomviz.engine.huggingface.blocks import find_blocks, shares_keys
from tomviz.engine.huggingface.packed import run_packed, run_unedited
from tomviz.engine.huggingface.plain import run_plain
from tomviz.engine.huggingface.plan import Layout, Plan

_NOT_ATTENTION = "it mixes tokens by something other than ordinary attention"


def max_tokens(model: PreTrainedModel) -> float:
    """LongRoPE rescales every position once a text is long, which no cache of keys survives."""
    config = model.config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return rope["original_max_position_embeddings"]
    return getattr(config, "max_position_embeddings", None) or torch.inf


def packed_tokens(model: PreTrainedModel) -> float:
    """The longest text that `model` can pack. A row sees it whole, so it must fit any window."""
    config = model.config.get_text_config()
    windows = (getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size"))
    return 0 if why_not_packed(model) else min(filter(None, windows), default=torch.inf)


def why_not_masked(model: PreTrainedModel) -> str | None:
    """Texts under `masks_of` share a pass as packed ones do, but may outgrow a sliding window."""
    if getattr(model.config.get_text_config(), "attention_chunk_size", None):
        return "its attention is cut into chunks"
    return why_not_packed(model)


@lru_cache(maxsize=2)  # a worker has a model and its twin
def why_not_packed(model: PreTrainedModel) -> str | None:
    """The known causes are looked for by name, since a trial in low precision can miss them."""
    if any(isinstance(part, nn.Conv1d) for own in find_blocks(model) for part in own.modules()):
        return "some of its layers are recurrent or convolutional"
    if shares_keys(model):
        return "some of its layers use the keys and values of others"
    try:
        return None if _passes_trial(model) else _NOT_ATTENTION
    except UnusualAttentionError:
        return "its attention has sinks or position biases"
    except Exception:
        return _NOT_ATTENTION


def _passes_trial(model: PreTrainedModel) -> bool:
    """Whether the packed path gives the plain path's logits on a few tokens."""
    other, ids, continuations = Layout(((5, 6, 7, 8, 9),), 4, 4), (5, 6, 10, 11, 12), [(13, 14)]
    request = Forward([], Site((len(find_blocks(model)) - 1) // 2))
    bare = Plan(Input(ids, continuations), request, model)
    _, unedited = run_unedited(model, [other, bare.layout], rows=16)
    edit = Add(request.read, bare.read(unedited.residuals).roll(1).numpy() / 8)
    plan = Plan(Input(ids, continuations, [[edit]]), request, model)
    packed = run_packed(model, plan, plan.variants, unedited.context()).logits
    expected = run_plain(model, plan, plan.variants).logits[[0, 0, 1]].float()
    error = (torch.cat([unedited.logits[None], packed]).float() - expected).norm() / expected.norm()
    coarsest = torch.bfloat16 if getattr(model, "is_quantized", False) else model.dtype
    return bool(error < max(1e-3, 16 * torch.finfo(coarsest).eps))
