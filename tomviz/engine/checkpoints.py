"""Seeing a training run through, a checkpoint at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from tomviz.engine.protocol import Training
from tomviz.engine.run import Run


def run_through(
    run: Run,
    request: Callable[[range, bytes | None], Training],
    costs: Sequence[float],
    every: int = 25,
    name: str | None = None,
) -> tuple[dict[str, np.ndarray], tuple[float, ...]]:
    """The final weights, and the mean loss of each stretch of `every` steps.

    `request` makes the request for some steps from a state, and `costs` has each step's work.
    `name` is for weights other than the run's own artifact.
    """
    job, client, meter = run.job, run.client, run.meter
    name = name or run.folder.name
    key, kind = ("checkpoint", name), name.partition("-")[0]
    saved = job.saved(key) or {"state": np.zeros(0, np.uint8), "losses": np.zeros(0)}
    state, losses = saved["state"].tobytes(), saved["losses"].tolist()
    for stretch, start in enumerate(range(0, len(costs), every)):
        steps = range(start, min(start + every, len(costs)))
        is_saved = stretch < len(losses)
        if not is_saved:
            checkpoint = client.train(request(steps, state or None))
            state, losses = checkpoint.state, [*losses, float(np.mean(checkpoint.losses))]
            job.save(key, {"state": np.frombuffer(state, np.uint8), "losses": np.array(losses)})
        stage = f"Training the {kind}: step {steps.stop}, loss {losses[stretch]:.3f}"
        count = meter.skip if is_saved else meter.advance
        count(stage, sum(costs[step] for step in steps))
    return client.train(request(range(0), state)).weights, tuple(losses)
