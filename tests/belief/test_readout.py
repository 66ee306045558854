from dataclasses import replace

import numpy as np
import pytest

from tomviz.belief.readouts import Letter, answer_labels, parts_on_meaning
from tomviz.belief.result import LetterBias, Version
from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Vignette
from tomviz.belief.survey import measure_letter_bias, pose_story, suitable_readout, view_stories
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec, NextTokens, Reading
from tomviz.store.progress import Meter

STORIES = load_stories("builtin").stories


@pytest.mark.parametrize(
    ("noticed", "missed", "readable"),
    [
        ("the soup is cold", "the soup is hot", True),
        ("that the soup is cold", "the soup is hot", True),
        ("the lamp is on", "the lamp is off", True),
        ("the tree has no figs", "the tree has figs", True),
        ("the van is dented", "the van is in good shape", True),
        ("the van has a dent", "the van is spotless", False),
        ("it is a fake", "it is an original", False),
        ("the wheels are gone", "the van has wheels", False),
        ("the soup is hot", "the soup is hot and salty", False),
        ("the soup is salty and hot", "the soup is hot", False),
        ("the soup is Hot", "the soup is hot", False),
    ],
)
def test_the_first_differing_word_must_carry_the_meaning(noticed, missed, readable):
    choices = (f"Ana believes {noticed}.", f"Ana believes {missed}.")
    assert parts_on_meaning(Vignette("", "", choices)) is readable
    assert parts_on_meaning(Vignette("", "", choices[::-1])) is readable


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (("I believe it is torn.", "I believe that it is in one piece."), ("torn", "in one piece")),
        (("It is hot.", "It is hot and salty."), ("hot", "hot and salty")),
        (("Yes", "No"), ("Yes", "No")),
    ],
)
def test_answers_are_labelled_by_their_own_endings(choices, expected):
    assert answer_labels(Vignette("", "", choices)) == expected


@pytest.mark.parametrize("swapped", [False, True])
def test_each_letter_reply_names_its_own_choice(swapped):
    question = Letter().questions(Vignette("Story.", "Well?", ("Seen.", "Unseen.")))[swapped]
    noticed, missed = (reply[-3:] for reply in question.replies)
    assert f"{noticed} Seen." in question.text
    assert f"{missed} Unseen." in question.text
    assert missed == ("(a)" if swapped else "(b)")


def test_a_rewrite_that_compares_other_words_leaves_its_story_out(worker):
    story, client = STORIES[1], Client(worker)
    rewrite = automatic_rewrite(story)
    assert pose_story(client, story, rewrite, "completion")
    reworded = replace(rewrite, answer_if_noticed="I believe the jar is bare.")
    assert pose_story(client, story, reworded, "completion") is None
    assert pose_story(client, story, reworded, "letter")


def test_the_letter_readout_averages_the_rewrites_over_both_orders(worker):
    client = Client(worker)
    posed = pose_story(client, STORIES[0], automatic_rewrite(STORIES[0]), "letter")
    assert [len(prompts) for prompts in posed.values()] == [1, 1, 2, 2]
    orders = posed[Version.PPT_TRUE_BELIEF]
    assert [prompt.answer_texts for prompt in orders] == [("a", "b"), ("b", "a")]
    first, second = (reading.residuals for reading in client.capture(orders))
    view = view_stories(client, [posed])[0][Version.PPT_TRUE_BELIEF]
    np.testing.assert_allclose(view.residuals, (first + second) / 2, atol=1e-6)


@pytest.mark.parametrize(
    ("prefers", "bias", "readout"),
    [
        (lambda letter, right: letter == "b", LetterBias(8, 8, 8), "completion"),
        (lambda letter, right: letter == "a", LetterBias(8, 8, 0), "completion"),
        (lambda letter, right: right, LetterBias(8, 0, 0), "letter"),
    ],
)
def test_the_letter_bias_chooses_the_readout(worker, prefers, bias, readout):
    class Scripted(Client):
        def capture(self, prompts):
            scores = (
                [prefers(*answer) for answer in zip(p.answer_texts, (False, True), strict=True)]
                for p in prompts
            )
            return [Reading(None, NextTokens(np.array([s], float), None, None)) for s in scores]

    assert measure_letter_bias(Scripted(worker), STORIES[:8], Meter(lambda _: None)) == bias
    assert suitable_readout(bias, ModelSpec(), []) == readout
