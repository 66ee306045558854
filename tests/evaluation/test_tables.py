"""Which of several results stands for a row of the Benchmarks page, and what a report draws."""

import os
from dataclasses import replace
from itertools import permutations

import pytest

from tomviz.evaluation.result import BenchmarkRun, Scorecard
from tomviz.evaluation.tables import findings, layout
from tomviz.storage import cache_dir
from tomviz.store.catalogue import all_results, find


def test_the_best_with_no_model_is_the_best_of_every_fit_in_any_order():
    cards = [a for a in all_results() if isinstance(a, Scorecard)]
    cards = [card for card in cards if card.manifest.task == "casino"]
    fits = {
        card.figures.query("method == 'words' and metric == 'both'")["value"].item()
        for card in cards
    }
    assert len(fits) > 1
    for order in permutations(cards):
        (said,) = findings.on_table(layout.table(1, order))
        assert f"With no model, the best is {100 * max(fits):.1f} " in said


@pytest.mark.parametrize("ids", ["ab", "ba"])
@pytest.mark.parametrize("scores", [(0.0, 40.0), (40.0, 0.0)])
@pytest.mark.parametrize(
    ("first_request", "times"), [(None, (1, 2)), (None, (2, 1)), ({"task": "fantom"}, (1, 2))]
)
def test_a_services_rerun_is_shown_whatever_it_scored(ids, scores, first_request, times):
    """A run of an earlier release stored no request, and copying a cache changes its times."""
    local = find(BenchmarkRun, name="fantom-direct")
    manifest = replace(local.manifest, model=None, service_model="m")
    requests = (first_request, {"task": "fantom"})
    for name, score, request, time in zip(ids, scores, requests, times, strict=True):
        folder = cache_dir() / "results" / f"answers-fantom-direct-{name}"
        figures = local.figures.assign(value=score)
        BenchmarkRun(folder, manifest, local.responses, figures, request=request).save()
        os.utime(folder, (time, time))
    for number in (2, 3):
        table = layout.table(number, all_results())
        shown = [entry for entry in table.entries(table.tasks[0]) if entry.model == "m"]
        assert {entry.origin.result.folder for entry in shown} == {folder}


def test_a_scorecards_report_draws_each_layer_or_dial_beside_its_control():
    probed, dialled = (find(Scorecard, name=f"scores-{n}") for n in ("negotiationtom", "steering"))
    by_layer = next(iter(probed.report.figures().values()))
    (control,) = (line for line in by_layer.data if line.name == "Paper's probe, shuffled labels")
    assert list(control.x) == list(range(probed.manifest.model.n_layers))
    (rates,) = dialled.report.figures().values()
    assert {"Dials", "Random direction"} < {bars.name for bars in rates.data}
