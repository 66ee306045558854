"""The command that times every fast path. A checkout has its code in benchmarks/speed."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from tomviz.cli import options
from tomviz.cli.output import emit
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.storage import IN_CHECKOUT

_TIMING = "benchmarks.speed.run" if IN_CHECKOUT else "tomviz.speed.run"


class Work(StrEnum):
    SWEEP = "sweep"
    CHAT = "chat"
    WAITS = "waits"
    QUANTISED = "quantised"
    FEATURES = "features"
    SCALING = "scaling"
    BROWSER = "browser"
    ROOM = "room"


def bench(
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    quick: Annotated[bool, Option("--quick", help="A short trial of the sweep and chat.")] = False,
    only: Annotated[list[Work] | None, Option(help="Time this alone. May be repeated.")] = None,
    peers_python: Annotated[
        Path | None, Option("--peers", help="A Python with nnsight and transformer-lens.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Time the fast paths against plain ones, the peers and their targets."""
    spec, chosen = ModelSpec(model, dtype), only or ([Work.SWEEP, Work.CHAT] if quick else [*Work])
    ready, figures, printed = import_module(_TIMING).measure(spec, chosen, quick, peers_python)
    values = {figure.name: figure.value for figure in figures}
    lines = [f"{ready.model.name} in {dtype} on {ready.device}", *printed]
    emit(json, {"model": ready.model, "device": ready.device, **values}, lines)
