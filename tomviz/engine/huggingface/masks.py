"""Attention masks under which several texts share one row of a training or decoding pass."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.support import why_not_masked
from tomviz.errors import TomvizError

_SLIDING = "sliding_attention"


def require_masks(loaded: Loaded, method: str) -> None:
    if why := why_not_masked(loaded.model):
        name = loaded.info.short_name
        raise TomvizError(f"{method} can't run on {name}, because {why}. Choose another model.")


def masks_of(
    model: PreTrainedModel, hidden: Tensor, positions: Sequence[int]
) -> Tensor | dict[str, Tensor]:
    """`hidden` is [the last rows, all rows]. A layer with a sliding window sees less again.

    A model whose layers are of several types takes a mask for each type.
    """
    config, at = model.config.get_text_config(), torch.tensor(positions)
    is_far = at[-len(hidden) :, None] - at >= (getattr(config, "sliding_window", None) or torch.inf)
    masks = {}
    for kind in getattr(config, "layer_types", None) or [_SLIDING]:
        if kind not in masks:
            own = (hidden | is_far if kind == _SLIDING else hidden).to(model.device, model.dtype)
            masks[kind] = own[None, None] * torch.finfo(model.dtype).min
    return masks if len(masks) > 1 else masks[kind]
