"""Finding results of any kind, and trimming one to ship with the product."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from tomviz.artifacts import files
from tomviz.artifacts.kinds import accuracy, study
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.agent import Agent, load_agent
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, load_attempt
from tomviz.artifacts.kinds.comparison import Comparison, load_contest
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder, load_adapter, load_decoder
from tomviz.artifacts.kinds.probes import PriceProbes, Probes, load_price_reader, load_reader
from tomviz.artifacts.kinds.recording import Recording, load_recording
from tomviz.artifacts.kinds.scorecard import Scorecard, load_scorecard
from tomviz.artifacts.kinds.study import Pairs, Study
from tomviz.data.stories import Condition
from tomviz.errors import TomvizError
from tomviz.storage import IN_CHECKOUT, SHIPPED

Scores = Scorecard | Comparison | BenchmarkRun
Result = Study | Accuracy | Probes | PriceProbes | Agent | Decoder | Adapter | Scores | Recording

_LOADERS: dict[str, Callable[[Path], Result]] = {
    study.KIND: study.load_study,
    accuracy.KIND: accuracy.load_accuracy,
    Probes.kind: load_reader,
    PriceProbes.kind: load_price_reader,
    Agent.kind: load_agent,
    Decoder.kind: load_decoder,
    Adapter.kind: load_adapter,
    Scorecard.kind: load_scorecard,
    Comparison.kind: load_contest,
    BenchmarkRun.kind: load_attempt,
    Recording.kind: load_recording,
}


def load_artifact(folder: Path) -> Result:
    kind = folder.name.partition("-")[0]
    if kind not in _LOADERS:
        raise TomvizError(f"The result {folder.name} is of a kind that this tomviz can't open.")
    return _LOADERS[kind](folder)


def all_artifacts() -> tuple[list[Result], list[TomvizError]]:
    """The finished results, which all callers share, and why any others won't open."""
    results, problems = [], []
    for folder in files.find_bundles():
        try:
            results.append(_remembered(folder, files.stamp(folder)))
        except TomvizError as problem:
            problems.append(problem)
    return results, problems


@lru_cache(maxsize=512)
def _remembered(folder: Path, _stamp: object) -> Result:
    return load_artifact(folder)


def find_artifact(name: str, kind: str = "") -> Result:
    """The result whose id is `name`, or the only one whose id contains it."""
    folders = [folder for folder in files.find_bundles() if folder.name.startswith(kind)]
    matches = [f for f in folders if f.name == name] or [
        f for f in folders if name.lower() in f.name
    ]
    if not matches:
        raise TomvizError(f"There is no {kind or 'result'} {name!r}. `tomviz results` lists them.")
    if len(matches) > 1:
        raise TomvizError(f"{name!r} fits several results: {', '.join(f.name for f in matches)}.")
    return load_artifact(matches[0])


def find_study(name: str) -> Study:
    found = find_artifact(name, study.KIND)
    assert isinstance(found, Study)
    return found


def studies_of(
    results: Iterable[Result],
    model: str,
    source: str = "builtin",
    condition: Condition = Condition.FORWARD_BELIEF,
) -> list[Study]:
    """The fullest first."""
    found = [
        one
        for one in results
        if isinstance(one, Study)
        and one.manifest.model.name == model
        and (one.manifest.data.source, one.manifest.data.condition) == (source, condition)
    ]
    return sorted(found, key=lambda one: -len(one.fits))


def ship(result: Result, layers: Sequence[int]) -> None:
    """Copy a result among the shipped ones, a study with `layers` in half precision."""
    if not IN_CHECKOUT:
        raise TomvizError("Results ship from a checkout. To share one, export it with --zip.")
    if isinstance(result, BenchmarkRun) and result.manifest.learned_from_fantom:
        raise TomvizError("Nothing that was trained on FANToM may ship, as its authors ask.")
    folder = SHIPPED / result.folder.name
    if isinstance(result, Study):
        pairs = {layer: _halved(result, layer) for layer in layers}
        study.save_study(replace(result, folder=folder), pairs)
    else:
        files.copy_bundle(result.folder, folder)


def _halved(result: Study, layer: int) -> Pairs:
    pairs = result.pairs(layer)
    if pairs is None or np.abs([pairs.x, pairs.y]).max() > np.finfo(np.float16).max:
        raise TomvizError(f"{result.id} has no activations at layer {layer} that can ship.")
    return Pairs(pairs.x.astype(np.float16), pairs.y.astype(np.float16))
