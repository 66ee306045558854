"""The live charts show the figures that they are given."""

from xml.etree import ElementTree

import numpy as np
import pytest

from tests.engine.test_worker import wait_until
from tomviz.belief.study.drawings import alpha_curve, answer_bars
from tomviz.belief.study.live import Curves, slider_alphas
from tomviz.belief.study.material import stories_of
from tomviz.core import style, svg
from tomviz.negotiation.probes.desires import Desire
from tomviz.negotiation.probes.figures import top_item_by_turn


def test_tunes_two_charts_agree_at_the_marked_alpha(tiny_study, worker):
    story = stories_of(tiny_study)[tiny_study.kept["story"].iloc[0]]
    curves = Curves(tiny_study, story, "anchored", slider_alphas(tiny_study, "anchored"))
    curves.look_ahead(worker, 2)
    wait_until(lambda: curves.ready(2))
    curve, alphas = curves.ready(2), curves.alphas[::-1]
    at = alphas.index(0.3)
    bars, lines = (
        ElementTree.fromstring(make(curve, alphas).file(at)) for make in (answer_bars, alpha_curve)
    )
    drawn = (bar.findall("{*}rect") for bar in bars.findall("{*}g") if not bar.get("transform"))
    missed, noticed = np.array([[float(r.get("width")) for r in bar] for bar in drawn]).T
    before = np.exp([curve.unedited["logp_missed"], curve.unedited["logp_noticed"]])
    np.testing.assert_allclose([missed[0], noticed[0]], 400 * before, rtol=1e-3)

    *_, edit, chosen = every = [points_of(one) for one in lines.findall("{*}polyline")]
    (x, top), (_, bottom) = chosen
    assert (alphas[0], edit[at, 0], alphas[-1]) == (10, x, 1e-5)
    shares = [(bottom - one[at, 1]) / (bottom - top) for one in every[::-1] if len(one) > 2]
    assert shares == pytest.approx((noticed / (noticed + missed))[1:], abs=1e-3)
    assert shares[0] == pytest.approx(curve.at(0.3)[curve.effects[0].edit]["share"], abs=1e-3)


def points_of(polyline):
    return np.array([point.split(",") for point in polyline.get("points").split()], dtype=float)


def test_anyones_words_stay_words_in_a_drawing():
    words, read = '</text><b a="&">\n\n\x00$x$', '</text><b a="&">   $x$'
    drawings = (
        svg.stacked_bars([words], [(words, style.MAIN)], "Other", np.ones((1, 1, 1)), words),
        svg.share_lines({words: [0.5]}, [1], words, words),
    )
    for drawing in drawings:
        assert b"\n" not in drawing.file()
        root = ElementTree.fromstring(drawing.file())
        assert root.get("aria-label") == read
        assert [one.text for one in root.findall(".//{*}text")].count(read) == 3


def test_the_belief_chart_adds_up_at_each_turn():
    rng = np.random.default_rng(0)
    desires = [Desire(rng.dirichlet(np.ones(6)), rng.dirichlet(np.ones(13))) for _ in range(3)]
    lines = top_item_by_turn([own.chances(0) for own in desires], desires[0].scenario, 4).data
    np.testing.assert_allclose(np.sum([line.y for line in lines], axis=0), [1, 1, 1])
