"""Comparing with what the release gave: to another CPU's rounding, and allowing additions."""

import json
import math

import numpy as np
import pandas as pd

TOLERANCE = 2e-3

_SAMPLES = 12


def assert_matches(found, expected, at="value"):
    """`found` may have keys that `expected` lacks, at any depth."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), at
        assert not expected.keys() - found.keys(), f"{at} lacks {expected.keys() - found.keys()}"
        for key, own in expected.items():
            assert_matches(found[key], own, f"{at}[{key!r}]")
    elif isinstance(expected, list):
        assert isinstance(found, list), at
        assert len(found) == len(expected), f"{at} has {len(found)} items, not {len(expected)}"
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_matches(*pair, f"{at}[{index}]")
    else:
        assert _is_same(found, expected), f"{at} is {found!r}, and was {expected!r}"


def _is_same(found, expected):
    if not (isinstance(expected, float) and isinstance(found, int | float)):
        return found == expected
    is_close = math.isclose(found, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 10)
    return is_close or (math.isnan(found) and math.isnan(expected))


def keys_of(value):
    """For what is computed anew, whose numbers and words may change from release to release."""
    if isinstance(value, list):
        return {key: own for item in value for key, own in keys_of(item).items()}
    return {key: keys_of(own) for key, own in value.items()} if isinstance(value, dict) else {}


def columns_of(table):
    return json.loads(pd.Series(table.to_dict("list")).to_json())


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
