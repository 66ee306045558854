"""Which of several results stands for a row of the Benchmarks page."""

from itertools import permutations

from tomviz.evaluation.result import Scorecard
from tomviz.evaluation.tables import findings, layout
from tomviz.store.catalogue import all_results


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
