"""What a model will roughly cost in memory and time, without loading it or asking the network."""

import math
import re
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
from safetensors import SafetensorError, safe_open

from tomviz.data.files import existing_folder
from tomviz.engine.protocol import Dtype, ModelSpec

# For each parameter. The smaller two leave the embeddings wide.
_BYTES = {Dtype.FLOAT32: 4, Dtype.BFLOAT16: 2, Dtype.INT8: 1.1, Dtype.FOUR_BIT: 0.8}
_OTHER_BYTES = 1.7e9  # for the libraries and the caches
_SHARE_OF_MEMORY = 0.5  # that the weights may take
_TOKENS_A_STORY = 130


def affordable(spec: ModelSpec) -> ModelSpec:
    """In its own precision if that fits this machine, and otherwise in the widest one that does.

    It goes by all of the memory and not by what is free, so that a machine always chooses alike.
    """
    room = _SHARE_OF_MEMORY * psutil.virtual_memory().total
    smaller = [Dtype.BFLOAT16, *[Dtype.INT8] * bool(find_spec("onnxruntime"))]
    choices = [spec.dtype, *(own for own in smaller if _BYTES[own] < _BYTES[spec.dtype])]
    count = _parameters_by(spec.stock.name) or _parameters_in(folder_of(spec.stock.name))
    fitting = (own for own in choices if count * _BYTES[own] <= room)
    return replace(spec, dtype=next(fitting, choices[-1]))


def on_cost(spec: ModelSpec) -> str:
    """For a model that isn't here yet, it goes by a size in its name, such as 1.7B."""
    folder = folder_of(spec.stock.name)
    if not (count := _parameters_in(folder) or _parameters_by(spec.stock.name)):
        return "" if folder else "The first time, this downloads it."
    need, free = count * _BYTES[spec.dtype] + _OTHER_BYTES, psutil.virtual_memory().available
    seconds = 2 * count * _TOKENS_A_STORY / _operations_a_second()
    return (
        f"The first time, this downloads about {2 * count / 1e9:.1f} GB. " * (not folder)
        + f"In {spec.dtype} it needs about {need / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB "
        + f"is free. On this CPU, reading a story will take about {seconds:.1f} s."
        + " Serve with `--dtype int8` to make it smaller."
        * (need > free and _BYTES[spec.dtype] > _BYTES[Dtype.INT8])
    )


def folder_of(name: str) -> Path | None:
    from tomviz.engine.hub import cached_folder  # the Hub's client is slow to import

    return existing_folder(name) or cached_folder(name)


def _parameters_in(folder: Path | None) -> int:
    count = 0
    for path in folder.glob("model*.safetensors") if folder else ():
        with suppress(SafetensorError, OSError), safe_open(path, "numpy") as weights:
            names = weights.keys()
            count += sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    return count


def _parameters_by(name: str) -> float:
    size = re.search(r"(?<![\w.])(\d{1,3}(?:\.\d+)?)([bm])\b", name.lower())
    return float(size[1]) * {"b": 1e9, "m": 1e6}[size[2]] if size else 0


@cache
def _operations_a_second() -> float:
    """A page's products run on one core, and a model gets about half of every core's best."""
    square, seconds = np.ones((512, 512), np.float32), []
    for _ in range(5):
        start = time.perf_counter()
        square @ square
        seconds.append(time.perf_counter() - start)
    return 2 * len(square) ** 3 / min(seconds) * (psutil.cpu_count(logical=False) or 1) / 2
