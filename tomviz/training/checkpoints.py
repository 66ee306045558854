"""Seeing a training run through, a checkpoint at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tomviz.artifacts.jobs import Job
from tomviz.artifacts.progress import Meter
from tomviz.backends.protocol import Training
from tomviz.runtime.client import Client


def run_through(
    job: Job,
    client: Client,
    request: Callable[[range, bytes | None], Training],
    costs: Sequence[float],
    folder: Path,
    meter: Meter,
    every: int = 25,
) -> tuple[dict[str, np.ndarray], tuple[float, ...]]:
    """The final weights for the part in `folder`, and each stretch's mean loss.

    `request` makes the request for some steps from a state, and `costs` has each step's work. A
    stretch has `every` steps.
    """
    key, kind = ("checkpoint", folder.name), folder.name.partition("-")[0]
    saved = job.saved(key) or {"state": np.zeros(0, np.uint8), "losses": np.zeros(0)}
    state, losses = saved["state"].tobytes(), saved["losses"].tolist()
    for stretch, start in enumerate(range(0, len(costs), every)):
        steps = range(start, min(start + every, len(costs)))
        is_saved = stretch < len(losses)
        if not is_saved:
            taught = client.teach(request(steps, state or None))
            state, losses = taught.state, [*losses, float(np.mean(taught.losses))]
            job.save(key, {"state": np.frombuffer(state, np.uint8), "losses": np.array(losses)})
        stage = f"Training the {kind}: step {steps.stop}, loss {losses[stretch]:.3f}"
        count = meter.skip if is_saved else meter.advance
        count(stage, sum(costs[step] for step in steps))
    return client.teach(request(range(0), state)).weights, tuple(losses)
