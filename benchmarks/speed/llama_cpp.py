"""llama.cpp's own benchmark on the same weights in half precision, for two replies to a prompt."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import gguf
import torch

from tomviz.engine.huggingface.loader import Loaded

_PROGRAM = "llama-batched-bench"


def pair_seconds(loaded: Loaded, prompt_tokens: int, tokens: int, repeats: int) -> list[float]:
    """None at all without the program, or for a model that isn't a Llama. The worker runs this."""
    if not (shutil.which(_PROGRAM) and loaded.model.config.model_type == "llama"):
        return []
    with tempfile.TemporaryDirectory() as folder:
        _write(loaded, path := Path(folder, "model.gguf"))
        sizes = f"-npp {prompt_tokens} -ntg {tokens} -npl {','.join(['2'] * repeats)} -pps -kvu"
        settings = f"{sizes} -c 1024 -t {torch.get_num_threads()} --output-format jsonl"
        done = subprocess.run(
            [_PROGRAM, "-m", path, *settings.split()], capture_output=True, text=True, check=True
        )
    return [json.loads(line)["t"] for line in done.stdout.splitlines() if line.startswith("{")]


def _write(loaded: Loaded, path: Path) -> None:
    """Fit for timing alone: it has no tokenizer, and its heads aren't in llama.cpp's order."""
    config, writer = loaded.model.config, gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in loaded.model.named_parameters():
        stored = weight.half() if weight.dim() == 2 else weight.float()
        writer.add_tensor(names.get_name(name, [".weight"]) or name, stored.cpu().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
