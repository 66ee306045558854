"""Loading a causal model onto whatever devices there are."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    BitsAndBytesConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from tomviz.core.model import ModelInfo
from tomviz.engine.activation_cache import rounded_folder
from tomviz.engine.hub import fetch
from tomviz.engine.huggingface import lora
from tomviz.engine.huggingface.blocks import find_blocks, require_one_stream
from tomviz.engine.huggingface.kernels import speed_up
from tomviz.engine.huggingface.lora import attach, load_adapter
from tomviz.engine.peft_folder import check_peft
from tomviz.engine.protocol import Dtype, Loading, ModelSpec
from tomviz.errors import TomvizError
from tomviz.extras import require_extra
from tomviz.storage import cache_dir, checksum_of, digest

_ROUNDING = 1  # the version of the rounded weights that are kept


@dataclass(frozen=True)
class Loaded:
    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    info: ModelInfo

    @cached_property
    def stop_tokens(self) -> frozenset[int]:
        """Every control token ends a reply. A model may name one in any of three places."""
        named = self.model.generation_config and self.model.generation_config.eos_token_id
        added = (n for n, token in self.tokenizer.added_tokens_decoder.items() if token.special)
        stops = [*(named if isinstance(named, list) else [named]), *self.tokenizer.all_special_ids]
        return frozenset(token for token in (*stops, *added) if isinstance(token, int))


def load(spec: ModelSpec, report: Callable[[Loading], None] = lambda _: None) -> Loaded:
    """The stock model, with any adapter attached for good."""
    peft, taught, checksums = spec.peft_folder, None, []
    if peft:
        check_peft(peft, spec.stock.name)
    elif spec.adapter:
        from tomviz.engine.subject import find_belief_adapter  # slow to import, as it needs pandas

        taught = find_belief_adapter(spec.name)
    stock = _load_stock(spec.stock, report)
    model, info = stock.model, stock.info
    if peft:
        lora.inject(model, peft, **({} if _is_rounded_here(spec.dtype) else _placing()))
        # A merged adapter can give other numbers, so nothing stored for one may pass for these.
        checksums = ["unmerged", *map(checksum_of, sorted(peft.glob("adapter_*")))]
    if spec.dtype.bits and _is_rounded_here(spec.dtype):
        from tomviz.engine.huggingface.quantised import quantise  # which needs the extra

        report(Loading("Rounding the weights"))
        name = digest(_ROUNDING, info.revision, spec.dtype, *checksums)[:16]
        quantise(model, spec.dtype.bits, rounded_folder() / name)
    speed_up(model)
    if taught:
        if not taught.manifest.model.fits(info):
            raise TomvizError(f"{taught.id} is for an earlier {info.short_name}. Teach it again.")
        attach(find_blocks(model), load_adapter(taught.weights, model))
        checksums = [checksum_of(taught.weights)]
    if checksums:
        info = replace(info, name=spec.name, revision=digest(info.revision, *checksums)[:40])
    return replace(stock, info=info)


def _load_stock(spec: ModelSpec, report: Callable[[Loading], None]) -> Loaded:
    """Load from safetensors and with no remote code, spread over devices by accelerate."""
    settings = _settings(spec.dtype)
    folder, revision = fetch(spec.name, report, os.environ.get("TOMVIZ_REVISION"))
    report(Loading("Loading the model"))
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model_and_report: Any = _class_for(folder).from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **settings,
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
    if model.device.type == "meta":
        raise TomvizError(f"There is too little memory for even the embeddings of {spec.name}.")
    config = model.config.get_text_config()
    if getattr(config, "attn_logit_softcapping", None):
        model.set_attn_implementation("eager")  # the default kernel leaves the cap out
    require_one_stream(model, spec.name)
    info = ModelInfo(spec.name, revision, spec.dtype, config.num_hidden_layers, config.hidden_size)
    return Loaded(model.eval().requires_grad_(False), tokenizer, info)


def _class_for(folder: Path) -> Any:
    """A model that can also see is given only text."""
    kind = type(AutoConfig.from_pretrained(folder, trust_remote_code=False))
    sees = kind not in MODEL_FOR_CAUSAL_LM_MAPPING and kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    return AutoModelForImageTextToText if sees else AutoModelForCausalLM


def twin(loaded: Loaded) -> Loaded:
    """The same weights in new modules, which take hooks of their own."""
    model = loaded.model
    shared: list[object] = [*model.parameters(), *model.buffers()]
    for module in model.modules():
        hook = getattr(module, "_hf_hook", None)  # accelerate's, which holds offloaded weights
        for one in getattr(hook, "hooks", [hook]):
            shared += [getattr(one, name, None) for name in ("weights_map", "tied_params_map")]
        shared.append(getattr(module, "quant_state", None))
    return replace(loaded, model=copy.deepcopy(model, {id(part): part for part in shared}))


def _is_rounded_here(dtype: Dtype) -> bool:
    """ONNX Runtime's products are for processors. With CUDA, bitsandbytes does the rounding."""
    has_cuda = torch.cuda.is_available() and os.environ.get("TOMVIZ_DEVICE") != "cpu"
    return bool(dtype.bits) and not has_cuda


def _settings(dtype: Dtype) -> dict[str, object]:
    """For `from_pretrained`."""
    if not dtype.bits:
        return {"dtype": getattr(torch, dtype), **_placing()}
    if _is_rounded_here(dtype):
        require_extra(dtype, "onnxruntime")
        return {"dtype": "auto", "device_map": "cpu"}  # which maps the files, and copies nothing
    require_extra(dtype, "bitsandbytes")
    rounding = BitsAndBytesConfig(
        load_in_8bit=dtype is Dtype.INT8,
        load_in_4bit=dtype is Dtype.FOUR_BIT,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=torch.bfloat16,
    )
    return {"dtype": torch.bfloat16, "quantization_config": rounding, **_placing()}


def _placing() -> dict[str, object]:
    return {
        "device_map": os.environ.get("TOMVIZ_DEVICE") or "auto",
        "max_memory": _max_memory(),
        "offload_folder": cache_dir() / "offload",
    }


def _max_memory() -> dict[int | str, int] | None:
    """The bytes of weights that each device may hold. The rest go to disk."""
    if not (setting := os.environ.get("TOMVIZ_MAX_MEMORY")):
        return None
    try:
        limits = [entry.strip().lower().split("=") for entry in setting.split(",")]
        return {at if at == "cpu" else int(at): int(float(gb) * 1e9) for at, gb in limits}
    except (ValueError, OverflowError) as error:
        raise TomvizError(
            "TOMVIZ_MAX_MEMORY must give gigabytes for each GPU's number and for cpu, such as "
            f"0=20,cpu=60, and not {setting!r}."
        ) from error
