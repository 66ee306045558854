"""Edits of one story give what the whole study measured."""

from dataclasses import replace

import numpy as np
import pytest

from tests.engine.test_worker import wait_until
from tomviz.belief.study.live import Curves, edit_curve, flip_map, slider_alphas, unedited_share
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.projection import ALPHAS
from tomviz.engine.client import Client

SETTING = ["layer", "alpha", "edit"]


@pytest.fixture
def story(tiny_study):
    return stories_of(tiny_study)[tiny_study.kept["story"].iloc[3]]


def assert_as_measured(rows, study, story, kind):
    measured = study.edits.query("story == @story.id and projection == @kind")
    both = rows.merge(measured, on=SETTING)
    np.testing.assert_allclose(both["logp_noticed_x"], both["logp_noticed_y"], atol=1e-3)
    return len(both)


@pytest.mark.parametrize("kind", ALPHAS)
def test_a_flip_map_holds_out_a_known_story_under_any_name(tiny_study, worker, story, kind):
    pairs = {layer: tiny_study.pairs(layer) for layer in range(4)}
    found = flip_map(tiny_study, Client(worker), replace(story, id="mine"), kind, pairs)
    assert assert_as_measured(found.rows, tiny_study, story, kind) == 4 * 7 * 2


def test_every_layer_is_computed_ahead_unless_the_story_is_left(tiny_study, worker, story):
    curves, left = (
        Curves(tiny_study, story, "anchored", slider_alphas(tiny_study, "anchored"))
        for _ in range(2)
    )
    for own in (curves, left):
        own.look_ahead(worker, 2)
    left.stop()
    wait_until(lambda: not (curves.is_busy or left.is_busy))
    assert all(map(curves.ready, range(4))) and not left.ready(0)
    assert assert_as_measured(curves.ready(3).rows, tiny_study, story, "anchored") > 9 * 2


def test_a_storys_first_answer_is_its_curves_unedited_one(tiny_study, worker, story):
    client = Client(worker)
    curve = edit_curve(tiny_study, client, story, "anchored", 1, tiny_study.pairs(1), [0.1, 1])
    share = unedited_share(tiny_study, client, story)
    assert share == pytest.approx(curve.unedited["share"], abs=1e-4)
