"""The "knows it" direction: what it learns from, what it adds, and how its flips are counted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.conftest import answered, install
from tests.reference import Reference
from tomviz.belief.endings import endings_of
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.switch import report
from tomviz.belief.switch.learning import lessons
from tomviz.belief.switch.people import about, naming, second_person
from tomviz.belief.switch.run import SwitchRequest, find_switch, run_switch
from tomviz.belief.switch.steerer import push_story
from tomviz.core.sites import Add, Site
from tomviz.engine.client import Client
from tomviz.engine.protocol import Nudge, Question, TrainDirection
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir

STORIES, TIMELINES = load_stories("builtin").stories, load_stories("timelines").stories


def margin(reference, prompt, edits):
    """Both answers are stretched to their mean length."""
    _, sums, _ = reference.intervene(prompt.ids, edits, prompt.tails, Site(0))
    lengths = np.array([len(tail) for tail in prompt.tails])
    return -np.diff(sums / lengths).item() * lengths.mean()


def test_it_learns_from_no_story_that_it_is_tested_on():
    taught = {q.text.split("\n\n")[0] for two in lessons(40) for own in two for q in own.changed}
    tested = {v.story for s in (*STORIES, *TIMELINES) for v in (s.false_belief, s.true_belief)}
    assert len(taught) > 70
    assert taught.isdisjoint(tested)


def test_each_lesson_asks_about_its_person_and_holds_another_question():
    for toward, away in lessons(40):
        assert (toward.sign, away.sign, toward.person) == (1, -1, away.person)
        (asked,), (held,) = toward.changed, toward.held
        assert toward.person in asked.text.split("\n\n")[-1]
        assert held.text != asked.text


def test_training_moves_the_answers_that_it_should(worker):
    client, ((lesson, _),) = Client(worker), lessons(1)
    prompts = list(client.encode([*lesson.changed, *lesson.held]))
    tokens = tuple(naming(prompt, lesson.person) for prompt in prompts)
    batch = (Nudge(1, lesson.changed, lesson.held, tokens),)
    trained = client.train(TrainDirection({1: 5.0}, (batch,) * 12, range(12), 12, None))
    vector, reference = trained.weights["1"], Reference(worker.spec.name)
    assert np.linalg.norm(vector) <= 5.001
    pushed = margin(reference, prompts[0], [Add(Site(1, tokens[0]), vector)])
    assert pushed > margin(reference, prompts[0], []) + 0.05


@pytest.mark.parametrize(
    ("person", "named"),
    [("Ann", "Ann Ann"), ("the nurse", "The nurse the nurse"), ("Will", "Will")],
)
def test_a_person_is_named_by_whole_words(person, named, worker):
    text = "Ann meets Anna. The nurse will see Will, and Ann's coat is by the nurse."
    (prompt,) = Client(worker).encode([Question(text, ("Yes.", "No."), whole=True)])
    starts = (0, *prompt.ends)
    spelled = "".join(prompt.text[starts[at] : starts[at + 1]] for at in naming(prompt, person))
    assert spelled.replace(" ", "") == named.replace(" ", "")


def test_a_push_adds_the_direction_at_the_persons_name_alone(tiny_switch, worker):
    client, story = Client(worker), TIMELINES[1]
    rows = push_story(tiny_switch, client, story, "noticed", [-1.0, 0.0])
    rows, reference = rows.set_index(["edit", "push"]), Reference(worker.spec.name)

    def pushed(asked):
        prompt = endings_of(client, asked, "answers")["noticed"].prompt
        tokens, vectors = naming(prompt, story.protagonist), tiny_switch.direction.items()
        return margin(reference, prompt, [Add(Site(at, tokens), -own) for at, own in vectors])

    asks = {"direction": story, "other": about(story, second_person(story))}
    stored = tiny_switch.edits.set_index(["story", "ending", "edit"])["after"]
    for edit, asked in asks.items():
        assert rows["share"][edit, -1] == pytest.approx(expit(pushed(asked)), abs=1e-3)
        assert stored[story.id, "noticed", edit] == pytest.approx(pushed(asked), abs=1e-3)
    assert rows["share"]["world", 0] == pytest.approx(rows["before"]["world", 0], abs=1e-4)
    with pytest.raises(TomvizError, match="from -10 to 10"):
        push_story(tiny_switch, client, story, "missed", [float("nan")])
    with pytest.raises(TomvizError, match="doesn't name 'Nobody'"):
        push_story(tiny_switch, client, story, "missed", [1.0], "Nobody")


def test_a_second_test_of_a_model_reuses_its_direction(tiny_switch, worker, monkeypatch):
    install(tiny_switch)
    trained = answered(monkeypatch, "train")
    again = run_switch(SwitchRequest("builtin", worker.spec, limit=1, learn=4), worker)
    assert not trained
    assert again.direction == tiny_switch.direction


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
    for control in ("random_2", "world", "other"):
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
