"""The command that times the packed path."""

from typing import Annotated

from typer import Option

from tomviz.cli import options
from tomviz.cli.output import emit, showing_progress
from tomviz.evaluation.headline import headline
from tomviz.evaluation.speed import measure_speed
from tomviz.results.catalogue import all_results
from tomviz.results.model import ModelInfo
from tomviz.results.progress import Progress
from tomviz.results.study import Study
from tomviz.serving.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.serving.supervisor import Worker


def bench(
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    quick: Annotated[bool, Option("--quick", help="Time two stories, not five.")] = False,
    json: options.Json = False,
) -> None:
    """Time the sweep and a single edit against one whole pass for each edit."""
    with Worker(ModelSpec(model, dtype), cached=False) as worker, showing_progress() as watch:
        ready = worker.wait(lambda loading: watch(Progress(loading.message)))
        watch(Progress("Timing"))
        speed = measure_speed(worker, 2 if quick else 5, _default_layer(ready.model))
    lines = [
        f"{ready.model.name} on {ready.device}",
        f"Sweep: {speed.sweep_per_second:.0f} edits a second against the plain path's "
        f"{speed.plain_per_second:.2f}, which is {speed.sweep_vs_plain:.0f} times as many.",
        f"One edit at layer {speed.slider_layer}: {speed.slider_seconds * 1000:.0f} ms, which is "
        f"{speed.slider_vs_full_pass:.1f} times as quick as a full pass.",
        f"Largest difference in log-probability between the paths: {speed.largest_difference:.1e}",
    ]
    emit(json, {"model": ready.model, "device": ready.device, **vars(speed)}, lines)


def _default_layer(model: ModelInfo) -> int:
    """The lowest, and so slowest, layer that Tune opens on, or without a study the last quarter."""
    studies = [r for r in all_results()[0] if isinstance(r, Study) and r.manifest.model == model]
    return min((headline(study).layer for study in studies), default=model.n_layers * 3 // 4)
