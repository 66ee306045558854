"""Choosing what to time, and timing it in an empty working cache."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tomviz.belief.study.estimates import headline
from tomviz.belief.study.result import Study
from tomviz.cli.bench import Work
from tomviz.cli.output import started
from tomviz.core.model import ModelInfo
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec, Ready
from tomviz.engine.subject import taught_if_any
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.store.catalogue import all_results

from . import (
    chat,
    crowd,
    features,
    pages,
    peers,
    quantised,
    servers,
    study,
    sweep,
    trace,
    tuning,
    waits,
)
from .figures import Figure, lines_of

_PEOPLE, _MINUTES = 20, 10


def measure(
    spec: ModelSpec, chosen: list[Work], quick: bool, peers_python: Path | None
) -> tuple[Ready, list[Figure], list[str]]:
    """The model, the figures, and those as lines to print."""
    results, figures = all_results(), list[Figure]()
    if peers_python:
        peers.check_peers(peers_python)
    elif Work.SWEEP in chosen:
        _leave_out("the peers, which need --peers")
    # An empty working cache leaves nothing to reuse, and keeps its studies from the user's.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOMVIZ_CACHE"] = folder
        with started(spec, cached=False) as worker:
            ready = worker.wait()
            figures += _logged(_of_model(worker, results, chosen, quick, peers_python))
        figures += _logged(_of_other_models(spec, chosen, quick))
        if Work.FEATURES in chosen:
            figures += _logged(features.feature_figures(spec, results))
        figures += _logged(
            _of_dashboard(spec, Path(folder), chosen, {f.name: f.value for f in figures})
        )
    return ready, figures, lines_of(figures)


def _of_model(
    worker: Worker, results: Sequence[object], chosen: list[Work], quick: bool, python: Path | None
) -> Iterator[Figure]:
    client, model, repeats = Client(worker), worker.wait().model, 2 if quick else 5
    layer, player = _default_layer(model, results), Opponent.of(client, results)
    opponent = player if player.speaker and player.probes else None
    if Work.SWEEP in chosen:
        trial = sweep.run_trial(client, repeats)
        yield from sweep.sweep_figures(client, trial, layer)
        if not quick or python:
            yield from trace.trace_figures(traced := trace.run_trace(client))
            yield from peers.peer_figures(python, model, trial, traced) if python else ()
    if Work.CHAT in chosen:
        yield from chat.pair_figures(
            client, player.speaker.agent.weights if player.speaker else None, repeats
        )
        yield from chat.turn_figures(opponent, 1 if quick else repeats) if opponent else ()
    if Work.BROWSER in chosen:
        yield sweep.story_pass(client)
    if Work.SCALING in chosen:
        yield from study.study_figures(worker, layer)
        yield from chat.long_chat_figures(opponent) if opponent else ()
    if not opponent and {Work.CHAT, Work.SCALING} & set(chosen):
        _leave_out("whole chats, which need the model's probes and agent")


def _of_other_models(spec: ModelSpec, chosen: list[Work], quick: bool) -> Iterator[Figure]:
    """The same one taught, where it has been, and rounded. The default is joined by a large one."""
    if Work.WAITS in chosen:
        with started(taught := taught_if_any(spec), cached=False) as worker:
            yield from waits.wait_figures(Client(worker), taught, 1 if quick else 3)
        yield from waits.start_figures(spec, 1 if quick else 3)
    if Work.QUANTISED in chosen:
        for name in [spec.name] + [quantised.LARGE_MODEL] * (spec == ModelSpec() and not quick):
            yield from quantised.quantised_figures(name, 2 if quick else 3)


def _of_dashboard(
    spec: ModelSpec, folder: Path, chosen: list[Work], so_far: Mapping[str, float]
) -> Iterator[Figure]:
    if not {Work.BROWSER, Work.ROOM} & set(chosen):
        return
    if not (servers.chromium() and spec == ModelSpec()):
        _leave_out("the dashboard, which needs Chromium, Playwright and the default model")
        return
    with servers.browsing() as browser:
        if Work.BROWSER in chosen:
            yield from pages.browser_figures(browser, folder)
            yield from tuning.tuning_figures(browser, folder, so_far["story_pass_seconds"])
        if Work.ROOM in chosen:
            yield from crowd.crowd_figures(browser, folder, _PEOPLE, _MINUTES)


def _default_layer(model: ModelInfo, results: Sequence[object]) -> int:
    """The lowest, and so slowest, layer that Tune opens on, or without a study the last quarter."""
    studies = [r for r in results if isinstance(r, Study) and r.manifest.model == model]
    return min((headline(one).layer for one in studies), default=model.n_layers * 3 // 4)


def _logged(figures: Iterator[Figure]) -> Iterator[Figure]:
    for figure in figures:
        print(f"Measured {figure.name}: {figure.value:.3g}", file=sys.stderr)
        yield figure


def _leave_out(what: str) -> None:
    print(f"Leaving out {what}.", file=sys.stderr)
