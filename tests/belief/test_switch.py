"""The "noticed it" direction: what it learns from, what it adds, and how its flips are counted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.belief.test_tracing import margin
from tests.conftest import install
from tests.reference import Reference
from tomviz.belief.endings import endings_of
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.switch import report, run
from tomviz.belief.switch.run import SwitchRequest, find_switch
from tomviz.belief.switch.steerer import push_story
from tomviz.core.sites import EVERY, Add, Site
from tomviz.engine.client import Client
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir

STORIES = load_stories("builtin").stories


def test_the_direction_is_the_mean_difference_over_the_training_percepts(tiny_switch, worker):
    reference, differences = Reference(worker.spec.name), []
    for story in STORIES[:4]:
        missed, noticed = (
            reference.intervene(own.prompt.ids, [], [], Site(EVERY, own.percept))[0].mean(1)
            for own in endings_of(Client(worker), story, "answers").values()
        )
        differences.append(noticed - missed)
    direction, shuffled = (tiny_switch.directions[name] for name in ("direction", "shuffled"))
    np.testing.assert_allclose(direction, np.mean(differences, axis=0), atol=1e-3)
    np.testing.assert_allclose(*np.linalg.norm([direction, shuffled], axis=2), rtol=1e-4)
    assert not np.allclose(direction, shuffled, atol=0.01)


def test_it_is_tested_on_no_story_that_it_learned_from_or_was_chosen_on(tiny_switch, tmp_path):
    assert set(tiny_switch.validation["story"]) == {story.id for story in STORIES[4:6]}
    assert set(tiny_switch.edits["story"]) == {story.id for story in STORIES[96:100]}
    assert run.held_out([replace(STORIES[0], id="renamed"), STORIES[-1]]) == [STORIES[-1]]
    assert len(run.stories_to_switch(SwitchRequest("builtin")).stories) == 32


def test_a_push_adds_the_direction_to_the_percept_alone(tiny_switch, worker):
    client, story, own = Client(worker), STORIES[97], tiny_switch.manifest
    rows = push_story(tiny_switch, client, story, "noticed", [-1.0, 0.0]).set_index(
        ["edit", "push"]
    )
    ending = endings_of(client, story, "answers")["noticed"]
    vector = -own.strength * tiny_switch.directions["direction"][own.layer]
    assert -tiny_switch.direction == {own.layer: vector}
    edit = Add(Site(own.layer, ending.percept), vector)
    pushed = margin(Reference(worker.spec.name), ending.prompt, [edit])
    assert rows["share"]["direction", -1] == pytest.approx(expit(pushed), abs=1e-3)
    assert rows["share"]["world", 0] == pytest.approx(rows["before"]["world", 0], abs=1e-4)
    stored = tiny_switch.edits.set_index(["story", "ending", "edit"])["after"]
    assert stored[story.id, "noticed", "direction"] == pytest.approx(pushed, abs=1e-3)
    with pytest.raises(TomvizError, match="from -10 to 10"):
        push_story(tiny_switch, client, story, "missed", [float("nan")])


def with_flips(switch, **rates):
    """A switch whose edits flip those shares of 100 right answers, both ways."""
    rows = [
        (f"s{n}", ending, edit.replace("_", "-"), sign, sign * (-1 if n < 100 * rate else 1))
        for edit, rate in rates.items()
        for ending, sign in (("missed", -1.0), ("noticed", 1.0))
        for n in range(100)
    ]
    rows += [("wrong", "missed", "direction", 1.0, -1.0)]
    return replace(
        switch, edits=pd.DataFrame(rows, columns=["story", "ending", "edit", "before", "after"])
    )


def test_a_switch_works_only_if_it_beats_every_control(tiny_switch):
    good = with_flips(tiny_switch, direction=0.9, random_1=0.1, world=0.02)
    assert report.flip_rates(good)["value"].tolist() == [0.9, 0.9, 0.1, 0.1, 0.02, 0.02]
    assert report.works(good)
    for control in ("random_2", "world", "shuffled"):
        bad = with_flips(tiny_switch, direction=0.9, random_1=0.1, **{control: 0.85})
        assert "no clear switch" in report.on_switch(bad)


def test_a_control_that_was_not_run_is_never_claimed(tiny_switch, worker):
    def said(question, answer):
        new, old = (answer.format(place) for place in ("box", "basket"))
        story = replace(STORIES[97], question=question, answer_if_noticed=new, answer_if_missed=old)
        rows = push_story(tiny_switch, Client(worker), story, "missed", [0.0])
        return set(rows["edit"]), report.on_push(rows, ("box", "basket"))

    edits, words = said("Where will Sally look?", "Sally will look in the {}.")
    assert "world" in edits
    assert words.endswith("Every control holds.")
    edits, words = said("What will Sally do?", "Sally will buy a {}.")
    assert "world" not in edits
    assert "Every control" not in words
    assert "about the world, so that control wasn't run" in words

    unasked = with_flips(tiny_switch, direction=0.9, random_1=0.1, shuffled=0.1)
    assert not report.works(unasked)
    assert "about the world, so that control wasn't run" in report.on_switch(unasked)
    assert report.overview([unasked])["World"].tolist() == ["not run"]


def test_the_finding_says_what_the_question_about_the_world_lacked(tiny_switch):
    switch = with_flips(tiny_switch, direction=0.9, random_1=0.1, world=0.02)
    assert "move in 2% (100 of the 101 stories could be asked)." in report.on_switch(switch)
    taught = replace(switch.manifest.model, name="made-up/tiny+belief")
    for wording, is_weak in ((None, True), (switch.manifest.world_wording, False)):
        manifest = replace(switch.manifest, model=taught, world_wording=wording)
        assert ("weak control" in report.on_switch(replace(switch, manifest=manifest))) is is_weak


def test_a_model_that_got_no_belief_right_has_no_verdict(tiny_switch):
    wrong = with_flips(tiny_switch, world=0.0)
    assert report.on_switch(wrong).startswith("No held-out belief")


def test_a_damaged_switch_is_called_damaged(tiny_switch, worker):
    install(tiny_switch)
    (cache_dir() / "results" / tiny_switch.id / "edits.parquet").write_bytes(b"PAR1")
    with pytest.raises(TomvizError, match=f"{tiny_switch.id} is damaged"):
        find_switch(worker.spec, [])
