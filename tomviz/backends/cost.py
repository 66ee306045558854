"""What a model will roughly cost in memory and time, without loading it or asking the network."""

import math
import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from safetensors import SafetensorError, safe_open

from tomviz.backends.hub import cached_folder
from tomviz.backends.protocol import Dtype, ModelSpec

# For each parameter. The smaller two leave the embeddings wide.
_BYTES = {Dtype.FLOAT32: 4, Dtype.BFLOAT16: 2, Dtype.INT8: 1.3, Dtype.FOUR_BIT: 0.8}
_OTHER_BYTES = 1.7e9  # for the libraries and the caches
_TOKENS_A_STORY = 130


def on_cost(spec: ModelSpec) -> str:
    """For a model that isn't here yet, it goes by a size in its name, such as 1.7B."""
    name = spec.stock.name
    folder = Path(name) if os.path.isdir(name) else cached_folder(name)  # noqa: PTH112
    if not (count := _parameters_in(folder) if folder else _parameters_by(name)):
        return "" if folder else "The first time, this downloads it."
    need, free = count * _BYTES[spec.dtype] + _OTHER_BYTES, psutil.virtual_memory().available
    seconds = 2 * count * _TOKENS_A_STORY / _operations_a_second()
    return (
        f"The first time, this downloads about {2 * count / 1e9:.1f} GB. " * (not folder)
        + f"It needs about {need / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
        + f"On this CPU, reading a story will take about {seconds:.1f} s."
        + " Serve with `--dtype int8` to make it smaller."
        * (need > free and _BYTES[spec.dtype] > 1.3)
    )


def _parameters_in(folder: Path) -> int:
    count = 0
    for path in folder.glob("model*.safetensors"):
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
