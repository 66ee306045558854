"""The figures that Jafari et al. print, to set ours beside."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

_FILE = Path(__file__).with_suffix(".toml")


@dataclass(frozen=True)
class Published:
    """`depth` is shallow, middle or deep in Table 1, and empty elsewhere."""

    model: str
    method: str
    depth: str
    figures: Mapping[str, float]


def published(benchmark: str) -> list[Published]:
    table = tomllib.loads(_FILE.read_text("utf-8"))[benchmark]
    found = []
    for model, method, depth, values in table["rows"]:
        named = zip(table["metrics"], values, strict=True)
        found.append(Published(model, method, depth, {m: v for m, v in named if not math.isnan(v)}))
    return found
