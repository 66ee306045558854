"""The charts that skip Plotly's checks when they are drawn pass them here."""

import numpy as np
import plotly.graph_objects as go
import pytest

from tests.serving.test_worker import wait_until
from tomviz.charts import style
from tomviz.charts.negotiation import top_item_by_turn
from tomviz.charts.tuning import alpha_curve, answer_bars
from tomviz.negotiation.minds import Desire
from tomviz.perspective.curves import Curves
from tomviz.perspective.material import stories_of
from tomviz.results.study import ProjectionKind


def checked(figure):
    return go.Figure(figure.to_dict())


def test_the_checks_catch_a_misspelt_property():
    with pytest.raises(ValueError, match="tickformatt"):
        checked(style.at_once([], 100, x={"tickformatt": ".0%"}, y={}))


def test_tunes_charts_are_valid_and_each_bar_adds_up(tiny_study, worker):
    story = stories_of(tiny_study)[tiny_study.kept["story"].iloc[0]]
    curves = Curves(tiny_study, story, ProjectionKind.ANCHORED)
    curves.look_ahead(worker, 2)
    wait_until(lambda: curves.ready(2))
    curve = curves.ready(2)
    alpha = float(curve.rows["alpha"].median())
    bars, lines = checked(answer_bars(curve, alpha)), checked(alpha_curve(curve, alpha))
    np.testing.assert_allclose(np.sum([part.x for part in bars.data], axis=0), 1)
    assert len(lines.data) == len(bars.data[0].y) - 1
    assert lines.layout.shapes[-1].x0 == alpha


def test_the_belief_chart_is_valid_and_each_turn_adds_up():
    rng = np.random.default_rng(0)
    desires = [Desire(rng.dirichlet(np.ones(6)), rng.dirichlet(np.ones(13))) for _ in range(3)]
    lines = checked(top_item_by_turn(desires, of=4)).data
    np.testing.assert_allclose(np.sum([line.y for line in lines], axis=0), [1, 1, 1])
