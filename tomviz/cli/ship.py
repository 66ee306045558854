"""Copying a result among those that ship with the product."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tomviz.belief.study.result import Study
from tomviz.errors import TomvizError
from tomviz.evaluation.result import BenchmarkRun
from tomviz.storage import IN_CHECKOUT, SHIPPED
from tomviz.store import files
from tomviz.store.result import Result


def ship(result: Result, layers: Sequence[int]) -> None:
    """A study keeps the activations of `layers` alone, in half precision."""
    if not IN_CHECKOUT:
        raise TomvizError("Results ship from a checkout. To share one, export it with --zip.")
    if isinstance(result, BenchmarkRun) and result.manifest.learned_from_fantom:
        raise TomvizError("Nothing that was trained on FANToM may ship, as its authors ask.")
    folder = SHIPPED / result.id
    if isinstance(result, Study):
        kept = {str(layer): _activations(result, layer) for layer in layers}
        replace(result, folder=folder).save(activations=files.halved(kept))
    else:
        files.write_folder(folder, files.read_folder(result.folder))


def _activations(study: Study, layer: int) -> np.ndarray:
    pairs = study.pairs(layer)
    if pairs is None or np.abs(pairs.stacked).max() > np.finfo(np.float16).max:
        raise TomvizError(f"{study.id} has no activations at layer {layer} that can ship.")
    return pairs.stacked
