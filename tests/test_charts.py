"""The live charts show the figures that they are given."""

import numpy as np
import pytest

from tests.engine.test_worker import wait_until
from tomviz.belief.study.live import Curves, slider_alphas
from tomviz.belief.study.live_figures import alpha_curve, answer_bars
from tomviz.belief.study.material import stories_of
from tomviz.negotiation.probes.desires import Desire
from tomviz.negotiation.probes.figures import top_item_by_turn


def test_tunes_two_charts_agree_at_the_marked_alpha(tiny_study, worker):
    story = stories_of(tiny_study)[tiny_study.kept["story"].iloc[0]]
    curves = Curves(tiny_study, story, "anchored", slider_alphas(tiny_study, "anchored"))
    curves.look_ahead(worker, 2)
    wait_until(lambda: curves.ready(2))
    bars, lines = answer_bars(curves.ready(2), 0.3), alpha_curve(curves.ready(2), 0.3)
    missed, noticed, other = np.array([[d["value"] for d in s["data"]] for s in bars["series"]])
    np.testing.assert_allclose(missed + noticed + other, 100)
    stops, marked = lines["xAxis"]["data"], lines["series"][0]["markLine"]["data"][1]["xAxis"]
    assert (stops[0], marked, stops[-1]) == ("30", "0.3", "0.01")
    shares = [line["data"][stops.index(marked)] for line in lines["series"]]
    assert shares == pytest.approx(100 * (noticed / (noticed + missed))[1:], abs=1e-3)


def test_the_belief_chart_adds_up_at_each_turn():
    rng = np.random.default_rng(0)
    desires = [Desire(rng.dirichlet(np.ones(6)), rng.dirichlet(np.ones(13))) for _ in range(3)]
    lines = top_item_by_turn([own.chances(0) for own in desires], desires[0].scenario, 4).data
    np.testing.assert_allclose(np.sum([line.y for line in lines], axis=0), [1, 1, 1])
