"""Loading a causal model onto whatever devices there are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from tomviz.errors import TomvizError
from tomviz.results.model import ModelInfo
from tomviz.serving.hub import fetch
from tomviz.serving.onednn import prefer_onednn
from tomviz.serving.protocol import Loading, ModelSpec
from tomviz.storage import cache_dir


@dataclass(frozen=True)
class Loaded:
    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    info: ModelInfo


def load(spec: ModelSpec, report: Callable[[Loading], None] = lambda _: None) -> Loaded:
    """Load from safetensors and with no remote code, spread over devices by accelerate."""
    folder, revision = fetch(spec.name, report)
    report(Loading("Loading the model"))
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model_and_report: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=getattr(torch, spec.dtype),
            device_map="auto",
            offload_folder=cache_dir() / "offload",
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise TomvizError(
            f"Can't load {spec.name} as a causal language model that needs no code of its own: "
            f"{cause}"
        ) from error
    model, found = model_and_report
    if found["missing_keys"]:
        raise TomvizError(
            f"{spec.name} isn't a whole causal language model: its files lack "
            f"{min(found['missing_keys'])}."
        )
    config = model.config.get_text_config()
    if getattr(config, "attn_logit_softcapping", None):
        model.set_attn_implementation("eager")  # the default kernel leaves the cap out
    prefer_onednn(model)
    info = ModelInfo(spec.name, revision, spec.dtype, config.num_hidden_layers, config.hidden_size)
    return Loaded(model.eval().requires_grad_(False), tokenizer, info)
