"""The same model in llama.cpp, timed by its own benchmark."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import gguf
import safetensors
import torch

from tomviz.engine.hub import fetch, model_type
from tomviz.engine.protocol import Dtype

_BENCH, _QUANTISE = "llama-batched-bench", "llama-quantize"
_KINDS = {Dtype.FLOAT32: "F16", Dtype.BFLOAT16: "BF16", Dtype.INT8: "Q8_0", Dtype.FOUR_BIT: "Q4_0"}
_FAMILIES = {"llama": "smollm", "smollm3": "smaug-bpe"}  # each with its way of splitting words

Convert = Callable[[Dtype], Path]
"""Writes a model as a GGUF file at those bits, in place of the last one."""


@contextmanager
def converter(name: str) -> Iterator[Convert | None]:
    """None without llama.cpp, or for another family."""

    def convert(dtype: Dtype) -> Path:
        if not whole.exists():
            _write(fetch(name, lambda _: None)[0], whole)
        _run(_QUANTISE, whole, path, _KINDS[dtype])
        return path

    with tempfile.TemporaryDirectory() as folder:
        whole, path = Path(folder, "whole.gguf"), Path(folder, "model.gguf")
        yield convert if shutil.which(_BENCH) and model_type(name) in _FAMILIES else None


def seconds(path: Path, prompt_tokens: int, tokens: int, replies: int, repeats: int) -> float:
    """To read one prompt, and then write so many replies to it side by side."""
    rows, taken = ",".join([str(replies)] * repeats), "t" if tokens else "t_pp"
    sizes = f"-npp {prompt_tokens} -ntg {tokens or 1} -npl {rows} -pps"  # 0 would print a NaN
    settings = f"{sizes} -kvu -c 2048 -t {torch.get_num_threads()} --output-format jsonl"
    lines = _run(_BENCH, "-m", path, *settings.split()).splitlines()
    return float(median(json.loads(line)[taken] for line in lines if line.startswith("{")))


def _run(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _write(folder: Path, path: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, config["model_type"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    _add_tokenizer(writer, folder, _FAMILIES[config["model_type"]])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for file in folder.glob("*.safetensors"):
        with safetensors.safe_open(file, "pt") as tensors:
            for name in tensors.keys():  # noqa: SIM118 (it isn't a mapping)
                weight, theirs = tensors.get_tensor(name), names.get_name(name, [".weight"]) or name
                if count := heads.get(name.split(".")[-2]):  # it rotates neighbours, not halves
                    weight = weight.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
                if weight.dim() == 1:
                    writer.add_tensor(theirs, weight.float().numpy())
                else:
                    bits = weight.bfloat16().view(torch.int16).numpy()
                    writer.add_tensor(theirs, bits, raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, splitting: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    added = {own["content"]: own["id"] for own in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | added
    tokens = sorted(numbers, key=numbers.get)
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token in added] for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
