"""Giving a trial's work to nnsight and TransformerLens, in an environment of their own."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tomviz.artifacts.model import ModelInfo
from tomviz.backends.huggingface.trie import Trie
from tomviz.errors import TomvizError

from .figures import Figure
from .sweep import TOLERANCE, Trial

_SCRIPT = Path(__file__).with_name("peer_script.py")
_PEERS = {"nnsight": "nnsight", "transformer_lens": "TransformerLens"}
_LAYERS = 8


def peer_figures(python: Path, model: ModelInfo, trial: Trial) -> Iterator[Figure]:
    """The peers edit layers spread evenly through the model, so their pace stands for all."""
    swept, prompts = trial.swept[0], [own[0] for posed in trial.posed for own in posed.values()]
    spread = ((np.arange(_LAYERS) + 0.5) * model.n_layers / _LAYERS - 0.5).round().astype(int)
    chosen = np.flatnonzero(np.isin([variant.layer for variant in swept.variants], spread)).tolist()
    work = {
        "model": model.name,
        "prompts": [prompt.ids for prompt in prompts],
        "edited": swept.subject.prompt.ids,
        "answers": swept.subject.prompt.answers,
        "layers": [swept.variants[i].layer for i in chosen],
        "deltas": [swept.variants[i].delta.tolist() for i in chosen],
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


def check_peers(python: Path) -> None:
    """Refuse a Python without them before anything is timed."""
    found = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
    try:
        subprocess.run([python, "-c", found, *_PEERS], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise TomvizError(
            f"{python} isn't a Python with nnsight and transformer-lens. `make bench` makes one."
        ) from error


def _run(python: Path, peer: str, work: object) -> dict[str, np.ndarray]:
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
