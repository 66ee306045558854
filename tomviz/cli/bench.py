"""The command that times every fast path beside its yardstick."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from tomviz.agent.opponent import Opponent
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.lookup import UntrainedError
from tomviz.artifacts.model import ModelInfo
from tomviz.backends.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.cli import options
from tomviz.cli.output import emit, started
from tomviz.evaluation.speed import browsing, chatting, crowding, peers, stage, studying, sweeping
from tomviz.evaluation.speed.gauges import Figure
from tomviz.perspective.analysis.headline import headline
from tomviz.runtime.client import Client
from tomviz.runtime.supervisor import Worker


class Work(StrEnum):
    SWEEP = "sweep"
    CHAT = "chat"
    SCALING = "scaling"
    BROWSER = "browser"
    ROOM = "room"


_PEOPLE, _MINUTES = 20, 10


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
    spec, results, figures = ModelSpec(model, dtype), all_artifacts()[0], list[Figure]()
    chosen = only or ([Work.SWEEP, Work.CHAT] if quick else list(Work))
    if peers_python:
        peers.check_peers(peers_python)
    elif Work.SWEEP in chosen:
        _leave_out("the peers, which need --peers")
    # An empty working cache leaves nothing to reuse, and keeps its studies from the user's.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOMVIZ_CACHE"] = folder
        with started(spec, cached=False) as worker:
            ready = worker.wait()
            figures += _telling(_of_model(worker, results, chosen, quick, peers_python))
        figures += _telling(_of_dashboard(spec, Path(folder), chosen))
    values = {figure.name: figure.value for figure in figures}
    lines = [f"{ready.model.name} in {dtype} on {ready.device}", *map(str, figures)]
    emit(json, {"model": ready.model, "device": ready.device, **values}, lines)


def _of_model(
    worker: Worker, results: Sequence[object], chosen: list[Work], quick: bool, python: Path | None
) -> Iterator[Figure]:
    client, model, repeats = Client(worker), worker.wait().model, 2 if quick else 5
    layer, opponent = _default_layer(model, results), None
    with suppress(UntrainedError):
        opponent = Opponent.of(client, results)
    if Work.SWEEP in chosen:
        trial = sweeping.run_trial(client, repeats)
        yield from sweeping.sweep_figures(client, trial, layer)
        yield from peers.peer_figures(python, model, trial) if python else ()
    if Work.CHAT in chosen:
        yield from chatting.pair_figures(
            client, opponent.agent.adapter if opponent else None, repeats
        )
        yield from chatting.turn_figures(opponent, 1 if quick else repeats) if opponent else ()
    if Work.SCALING in chosen:
        yield from studying.study_figures(worker, layer)
        yield from chatting.long_chat_figures(opponent) if opponent else ()
    if not opponent and {Work.CHAT, Work.SCALING} & set(chosen):
        _leave_out("whole chats, which need the model's reader and agent")


def _of_dashboard(spec: ModelSpec, folder: Path, chosen: list[Work]) -> Iterator[Figure]:
    if not {Work.BROWSER, Work.ROOM} & set(chosen):
        return
    if not (stage.chromium() and spec == ModelSpec()):
        _leave_out("the dashboard, which needs Chromium, Playwright and the default model")
        return
    with stage.browsing() as browser:
        yield from browsing.browser_figures(browser, folder) if Work.BROWSER in chosen else ()
        if Work.ROOM in chosen:
            with stage.serving(folder, "--public", "--address=127.0.0.1") as server:
                yield from crowding.room_figures(browser, server, _PEOPLE, _MINUTES)


def _default_layer(model: ModelInfo, results: Sequence[object]) -> int:
    """The lowest, and so slowest, layer that Tune opens on, or without a study the last quarter."""
    studies = [r for r in results if isinstance(r, Study) and r.manifest.model == model]
    return min((headline(study).layer for study in studies), default=model.n_layers * 3 // 4)


def _telling(figures: Iterator[Figure]) -> Iterator[Figure]:
    for figure in figures:
        print(f"Measured {figure.name}: {figure.value:.3g}", file=sys.stderr)
        yield figure


def _leave_out(what: str) -> None:
    print(f"Leaving out {what}.", file=sys.stderr)
