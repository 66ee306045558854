"""Comparing with what the release gave: to another CPU's rounding, and allowing additions."""

import json
import math
import re

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

TOLERANCE = 2e-3
TRAINED_TOLERANCE = 0.1  # a solver magnifies rounding: probes move by 1% between CPUs

_SAMPLES = 12
_ID = re.compile(r"\b([a-z]+-[a-z0-9.-]+)-[0-9a-f]{8,}\b")
_CHECKSUM = re.compile(r"\b[0-9a-f]{64}\b")


def assert_matches(found, expected, at="value", tolerance=TOLERANCE):
    """`found` may have keys that `expected` lacks, at any depth."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), at
        assert not expected.keys() - found.keys(), f"{at} lacks {expected.keys() - found.keys()}"
        for key, own in expected.items():
            assert_matches(found[key], own, f"{at}[{key!r}]", tolerance)
    elif isinstance(expected, list):
        assert isinstance(found, list), at
        assert len(found) == len(expected), f"{at} has {len(found)} items, not {len(expected)}"
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_matches(*pair, f"{at}[{index}]", tolerance)
    else:
        assert _is_same(found, expected, tolerance), f"{at} is {found!r}, and was {expected!r}"


def _is_same(found, expected, tolerance):
    if not (isinstance(expected, float) and isinstance(found, int | float)):
        return found == expected
    is_close = math.isclose(found, expected, rel_tol=tolerance, abs_tol=TOLERANCE / 10)
    return is_close or (math.isnan(found) and math.isnan(expected))


def without_digests(value):
    """For a result that is computed anew, whose id and checksums may cover more than they did."""
    return json.loads(_CHECKSUM.sub("", _ID.sub(r"\1", json.dumps(value))))


def without_wording(value):
    """The agent words its replies anew in each release, so only their kinds can be compared."""
    return {name: type(own).__name__ for name, own in value.items()}


def columns_of(table):
    return json.loads(pd.Series(table.to_dict("list")).to_json())


def contents_of(bundle):
    """A bundle's manifest and tables."""
    contents = {"manifest.json": json.loads((bundle / "manifest.json").read_bytes())}
    for path in bundle.glob("*.parquet"):
        contents[path.name] = columns_of(pd.read_parquet(path))
    return contents


def tensors_of(bundle):
    """The shape and the mean size of each."""
    return {
        path.name: {name: _outline(own) for name, own in load_file(path).items()}
        for path in bundle.glob("*.safetensors")
    }


def _outline(array):
    return {"shape": list(array.shape), "size": float(np.abs(array, dtype=float).mean())}


def sketch(value):
    """A table or an array in few numbers: its size, evenly spread samples, and its means."""
    if isinstance(value, np.ndarray):
        return _outline(value) | {"samples": _spread(pd.Series(value.ravel())).tolist()}
    samples, numbers = _spread(value), value.select_dtypes(["number", "bool"])
    means = {name: float(mean) for name, mean in numbers.mean().dropna().items()}
    index = samples.index.tolist()
    return {"rows": len(value), "index": index, "samples": columns_of(samples), "means": means}


def _spread(rows):
    return rows.iloc[np.unique(np.linspace(0, len(rows) - 1, _SAMPLES).astype(int))]
