"""Edits of one story give what the whole study measured."""

from dataclasses import replace

import numpy as np
import pytest

from tests.runtime.test_worker import wait_until
from tomviz.perspective.curves import Curves
from tomviz.perspective.live import flip_map
from tomviz.perspective.material import stories_of
from tomviz.perspective.projection import ALPHAS
from tomviz.runtime.client import Client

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
    assert assert_as_measured(found.rows, tiny_study, story, kind) == 4 * 9 * 2


def test_the_neighbouring_layers_are_computed_ahead_and_the_rest_forgotten(
    tiny_study, worker, story
):
    curves = Curves(tiny_study, story, kind := "anchored")
    for layer, near in ((0, [0, 1]), (2, [1, 2, 3])):
        curves.look_ahead(worker, layer)
        wait_until(lambda near=near: all(map(curves.ready, near)))
        assert [own for own in range(4) if curves.ready(own)] == near
    assert assert_as_measured(curves.ready(3).rows, tiny_study, story, kind) > 9 * 2
