"""Giving a trial's work to nnsight and TransformerLens, in an environment of their own."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np

from tomviz.core.model import ModelInfo
from tomviz.engine.huggingface.trie import Trie
from tomviz.errors import TomvizError

from .figures import Figure
from .sweep import TOLERANCE, Trial
from .trace import Traced

_SCRIPT = Path(__file__).with_name("peer_script.py")
_PEERS = {"nnsight": "nnsight", "transformer_lens": "TransformerLens"}
_LAYERS = 8
_TRACED_LAYERS, _TRACED_WORDS = 4, 6

_Found = dict[str, np.ndarray]


def peer_figures(python: Path, model: ModelInfo, trial: Trial, traced: Traced) -> Iterator[Figure]:
    """The peers edit layers spread evenly through the model, so their pace stands for all."""
    swept, prompts = trial.swept[0], [own[0] for posed in trial.posed for own in posed.values()]
    spread = _spread(_LAYERS, model.n_layers)
    chosen = np.flatnonzero(np.isin([variant.layer for variant in swept.variants], spread)).tolist()
    work = {
        "model": model.name,
        "prompts": [prompt.ids for prompt in prompts],
        "edited": swept.subject.prompt.ids,
        "answers": swept.subject.prompt.answers,
        "layers": [swept.variants[i].layer for i in chosen],
        "deltas": [swept.variants[i].delta.tolist() for i in chosen],
        "trace": _patches(traced),
    }
    ours = swept.scores.after.answers[chosen]
    residuals = np.array([view.residuals for s in trial.subjects for view in s.views.values()])
    found = {peer: _run(python, peer, work) for peer in _PEERS}
    paces = {
        f"{peer}_{way}": len(own[f"{way}_edits"]) / float(own[f"{way}_seconds"])
        for peer, own in found.items()
        for way in ("sweep", "cached")
        if f"{way}_edits" in own
    }
    apart = max(
        np.abs(own[f"{way}_answers"] - ours[own[f"{way}_edits"]]).max()
        for own in found.values()
        for way in ("sweep", "cached")
        if f"{way}_edits" in own
    )
    for peer, name in _PEERS.items():
        yield Figure(f"{peer}_per_second", f"{name}: edits a second", paces[f"{peer}_sweep"])
    lead = trial.edits_per_second / max(paces[f"{peer}_sweep"] for peer in _PEERS)
    yield Figure("sweep_vs_peer", "  our sweep, times as fast as the faster", lead, 20)
    yield Figure(
        "sweep_vs_cached_peer",
        "  and as TransformerLens fed the last token, with a cache kept by hand",
        trial.edits_per_second / paces["transformer_lens_cached"],
    )
    yield Figure("peer_difference", "  largest difference", float(apart), at_most=TOLERANCE)

    lead = min(float(own["capture_seconds"]) for own in found.values()) / trial.capture_seconds
    size = np.linalg.norm(residuals, axis=-1)
    errors = (
        np.linalg.norm(own["residuals"] - residuals, axis=-1) / size for own in found.values()
    )
    yield Figure("capture_vs_peer", "  our capture, times as fast as the faster", lead, 1.5)
    tokens = sum(len(prompt.ids) for prompt in prompts)
    distinct = len(Trie(prompt.ids for prompt in prompts).tokens)
    yield Figure(
        "capture_sharing", "  its prompts' tokens for each unshared one", tokens / distinct
    )
    yield Figure(
        "capture_difference",
        "  largest relative difference in an activation",
        float(max(error.max() for error in errors)),
        at_most=TOLERANCE,
    )
    yield from _trace_figures(traced, found)


def _spread(count: int, among: int) -> list[int]:
    """The middles of that many equal runs."""
    return sorted({round((at + 0.5) * among / count - 0.5) for at in range(count)})


def _sites(traced: Traced) -> list[tuple[int, int]]:
    """The layer and the word's place for each of the peers' patches."""
    layers, words = len(traced.trace.layers), len(traced.trace.words)
    return list(product(_spread(_TRACED_LAYERS, layers), _spread(_TRACED_WORDS, words)))


def _patches(traced: Traced) -> dict[str, object]:
    """The peers are given the activations to patch in, which our own time includes."""
    ending, patches = traced.patcher.ending, []
    for layer, place in _sites(traced):
        *_, tokens = ending.words[place]
        vectors = traced.patcher.patch(layer, tokens).vectors.tolist()
        patches.append({"layer": layer, "tokens": list(tokens), "vectors": vectors})
    return {"prompt": ending.prompt.ids, "answers": ending.prompt.continuations, "patches": patches}


def _trace_figures(traced: Traced, found: Mapping[str, _Found]) -> Iterator[Figure]:
    sites, paces, apart = _sites(traced), [], 0.0
    ours = traced.trace.patches.set_index(["layer", "place"])["moved"][sites] + traced.trace.missed
    for peer, name in _PEERS.items():
        scores = found[peer]["trace_answers"]
        apart = max(apart, np.abs(scores[:, 0] - scores[:, 1] - ours).max())
        paces.append(len(sites) / float(found[peer]["trace_seconds"]))
        yield Figure(f"{peer}_trace_per_second", f"{name}: patches a second", paces[-1])
    lead = traced.patches_per_second / max(paces)
    yield Figure("trace_vs_peer", "  our trace, times as fast as the faster", lead, 10)
    yield Figure("trace_difference", "  largest difference", float(apart), at_most=TOLERANCE)


def check_peers(python: Path) -> None:
    """Refuse a Python without them before anything is timed."""
    found = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
    try:
        subprocess.run([python, "-c", found, *_PEERS], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise TomvizError(
            f"{python} isn't a Python with nnsight and transformer-lens. `make bench` makes one."
        ) from error


def _run(python: Path, peer: str, work: object) -> _Found:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "found.npz"
        done = subprocess.run(
            [python, "-P", _SCRIPT, peer, output],
            input=json.dumps(work),
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise TomvizError(f"{_PEERS[peer]} failed: {done.stderr.strip()[-600:]}")
        return dict(np.load(output))
