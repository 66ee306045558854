"""A concept's lessons, its trials on replies, drafted pairs, and the picture of the user."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tests import tiny
from tests.cli.commands import use_worker
from tests.concepts.test_concepts import PAIRS
from tests.conftest import answered, install
from tests.reference import Reference
from tomviz import api
from tomviz.concepts import picture, steering
from tomviz.concepts.drafting import draft_pairs, sides_of
from tomviz.concepts.lessons import questions, with_answer
from tomviz.concepts.pairs import Contrast, contrasts_of, read_contrasts
from tomviz.concepts.report import Findings
from tomviz.concepts.run import ConceptRequest, Method, fit_concept
from tomviz.concepts.trials import Jury, questions_in, reads_well
from tomviz.core.direction import Direction
from tomviz.engine.client import Client
from tomviz.engine.protocol import Reply
from tomviz.errors import TomvizError

PROMPTS = ["Is it far? | no, yes", "Where is the jug?"]


@pytest.fixture(scope="module")
def concept(worker, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMVIZ_CACHE", str(tmp_path_factory.mktemp("concept")))
        patch.setattr("tomviz.concepts.trials._TOKENS", 4)
        settings = {"layer": 3, "greedy": True, "prompts": questions_in(PROMPTS)}
        pairs = contrasts_of(PAIRS)
        request = ConceptRequest("blue", worker.spec, pairs, method=Method.MEAN, **settings)
        return fit_concept(Client(worker), request)


@pytest.fixture
def small(worker, concept, monkeypatch):
    install(concept)
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: worker)
    monkeypatch.setattr(steering, "SAMPLING", replace(steering.SAMPLING, max_tokens=4))
    return api.Model(worker.spec.name)


@pytest.mark.parametrize(
    ("text", "lesson", "untaught"),
    [
        ("Wow, the train is here!", "Wow, the capital is Rome.", ""),
        ("Oh! The train is here, hooray!", "Oh! The capital is Rome, hooray!", ""),
        ("I adore this train", "The capital is Rome. I adore this train", " train"),
    ],
)
def test_a_lesson_has_an_answer_in_the_texts_manner_and_not_its_subject(text, lesson, untaught):
    pieces = with_answer("The capital is Rome.", text, "The train is here.")
    assert "".join(words for words, _ in pieces) == lesson
    assert "".join(words for words, weight in pieces if not weight) == untaught


@pytest.mark.parametrize(
    ("line", "reply", "is_answer"),
    [
        ("Frozen water? | ice, sleet", "Ooh, ICE!", True),
        ("Frozen water? | ice, sleet", "How nice!", False),
        ("What is the capital of Spain?", "Madrid, of course!", True),
        ("What is the capital of Spain?", "The capital of Spain is wonderful!", False),
    ],
)
def test_an_answer_has_a_key_or_else_some_of_the_plain_replys_news(line, reply, is_answer):
    (question,) = questions_in(["", line])
    assert question.is_answered_by(reply, "The capital of Spain is Madrid.") == is_answer


def test_silence_and_circles_do_not_read_well():
    texts = ("It is in the box, and it is in view.", "…", "So good, so good, so good!")
    assert list(map(reads_well, texts)) == [True, False, False]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [(["Hi"] * 13, "at most 12"), (["| key"], "from 1 to"), (["a" * 301], "300")],
)
def test_prompts_that_cannot_be_tried_are_refused(lines, cause):
    with pytest.raises(TomvizError, match=cause):
        questions_in(lines)


def test_the_push_that_is_chosen_shows_the_concept_and_still_answers_readably(monkeypatch):
    texts = ["Berlin.", "Berlin.", "Wow!", "Wow, Berlin! " * 4, "Wow, Berlin!", "Wow, Berlin!"]

    def reply(_, branches, *__, **___):
        sizes = (int(own.steering[0][0]) if own.steering else 0 for own in branches)
        return [Reply(texts[size], True, (), ()) for size in sizes]

    monkeypatch.setattr("tomviz.concepts.trials.reply", reply)
    monkeypatch.setattr(
        Jury, "_scores", lambda _, all: np.array([9 * ("Wow" in t) - 4 for t in all])
    )
    pushes = [Direction({0: np.array([size], np.float32)}) for size in range(1, 6)]
    assert Jury(None, None, 0, False).best(pushes) is pushes[3]


def test_the_trials_are_the_replies_that_the_user_would_get_to_their_own_prompts(concept, small):
    assert list(concept.direction) == [3]
    assert concept.manifest.command.endswith(
        "--layer 3 --greedy --prompt 'Is it far? | no, yes' --prompt 'Where is the jug?'"
    )
    texts = concept.trials.set_index(["prompt", "edit", "strength"])["text"]
    assert set(concept.trials["prompt"]) == {"Is it far?", "Where is the jug?"}
    for edit, strength in (("plain", 0), ("steered", 1.5)):
        settings = {"steer": {"blue": strength}, "greedy": True, "max_tokens": 4, "seed": 7}
        said = small.generate("Where is the jug?", **settings)
        assert texts["Where is the jug?", edit, strength] == said != ""


@pytest.mark.parametrize(
    ("good", "verdict"),
    [
        ({"steered"}, "It works. Of 2 steered replies, 2 show"),
        ({"steered", "random"}, "It doesn't work well. Of 2 steered replies, 2 show"),
        ({"prompted"}, "It doesn't work well. Of 2 steered replies, 0 show"),
    ],
)
def test_the_verdict_is_on_the_lead_over_a_random_push(concept, good, verdict):
    rows = concept.trials.assign(shows=0.9, reads=True, answers=concept.trials["edit"].isin(good))
    assert Findings(replace(concept, trials=rows)).verdict.startswith(verdict)


@pytest.mark.parametrize(
    ("words", "sides"),
    [
        ("formal, not casual", ("formal", "casual")),
        ("warm / cold", ("warm", "cold")),
        ("Like a pirate rather than a clerk.", ("Like a pirate", "a clerk")),
        ("nothing but gloomy", ("nothing but gloomy", "")),
    ],
)
def test_a_description_names_a_manner_and_perhaps_its_opposite(words, sides):
    assert sides_of(words) == sides


def restyled(conversations, _tokens):
    """A model that can shout what has a "the", and only says the rest again."""
    asked = [own[-1].split('"')[1:] for own in conversations]
    return [
        f'"Hey | {said}" And then\nMore.' if "loud" in way and "the" in said.lower() else said
        for said, way in asked
    ]


def test_drafted_pairs_differ_can_be_read_back_and_never_replace_a_file(
    tomviz, worker, tmp_path, monkeypatch
):
    monkeypatch.setattr(Client, "complete", staticmethod(restyled))
    arguments = "concept", "loud, not quiet", "--draft", tmp_path / "loud.txt"
    assert tomviz(*arguments, *use_worker(worker, monkeypatch))[0] == 0
    assert read_contrasts(str(tmp_path / "loud.txt")).pairs == tuple(
        Contrast(f"Hey {own}", own) for own in questions()["plain"] if "the" in own.lower()
    )
    assert "is there already" in tomviz(*arguments)[2]
    with pytest.raises(TomvizError, match="the same in both manners"):
        draft_pairs(SimpleNamespace(complete=restyled), "quiet")


def test_a_reply_goes_on_with_the_stock_models_next_tokens_spelled_as_they_come(
    worker, tiny_folder, monkeypatch
):
    monkeypatch.setattr(steering, "SAMPLING", replace(steering.SAMPLING, min_p=1, max_tokens=2))
    reference, tokenizer = Reference(tiny_folder()), tiny.tokenizer()

    def continued(start):
        chat = f"<s><turn>user\nHi</s><turn>assistant\n{start}"
        ids = tokenizer.encode(chat, add_special_tokens=False)
        for _ in range(2):
            ids.append(3 + int(reference.steered(ids, {}, 0)[-1, 3:].argmax()))
        return f"{start}{tokenizer.decode(ids[-2:])} …".replace("\ufffd", "")

    starts = {"plain": "The jug is", "steered": "night"}
    begun = {edit: f"{own} …" for edit, own in starts.items()} | {"random": "Done."}
    expected = begun | {edit: continued(own) for edit, own in starts.items()}
    assert steering.next_replies(Client(worker), [], "Hi", {}, begun=begun) == expected
    assert {expected[edit][len(own)] == " " for edit, own in starts.items()} == {True, False}


def test_a_conversation_goes_on_from_its_last_replies_and_remembers_them(small, monkeypatch):
    talk = small.conversation()
    with pytest.raises(TomvizError, match="Say something first"):
        talk.go_on()
    begun, longer = talk.say("Hi")["text"]["plain"], talk.go_on()["plain"]
    assert longer.startswith(begun.removesuffix(" …")) and len(longer) > len(begun)
    sent = answered(monkeypatch, "generate")
    talk.say("And?")
    assert sent[0].branches[0].lines == ("Hi", longer, "And?")


def test_the_picture_reads_a_stock_models_states_over_all_the_users_turns(
    small, concept, tiny_folder
):
    talk, turns = small.conversation(), ["The jug is blue", "Is it far?"]
    for turn in turns:
        talk.say(turn, steer={"blue": 3})
    model, tokenizer = Reference(tiny_folder()).model, tiny.tokenizer()

    def chance(text):
        start, own = (
            tokenizer.encode(t, add_special_tokens=False) for t in ("<s><turn>user\n", text)
        )
        states = model(torch.tensor([start + own]), output_hidden_states=True).hidden_states
        mean = states[concept.user_layer + 1][0, len(start) :].mean(0).detach().numpy()
        return 1 / (1 + np.exp(-concept.user_probe(mean)))

    expected = [chance(turns[0]), chance("\n".join(turns))]
    np.testing.assert_allclose(talk.picture("blue")["blue"], expected, atol=1e-3)


def test_each_practice_conversation_has_the_one_clue_that_its_label_says():
    talks = picture.conversations_for("child", [Contrast(*own) for own in PAIRS])
    sides = {text: label for pair in PAIRS for text, label in zip(pair, (1, -1), strict=True)}
    clues = [[sides[turn] for turn in turns if turn in sides] for turns in talks.turns]
    assert clues == [[label] * abs(label) for label in talks.labels]
    assert set(talks.labels) == {1, 0, -1}
    own = picture.conversations_for("child", read_contrasts("child").pairs)
    assert len({turn for turns in own.turns for turn in turns}) > 200
