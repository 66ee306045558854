"""Belief lines: the figures against a stock model, the proposals against scripted judges."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from scipy.special import softmax
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.cli.commands import assert_refused, use_worker
from tests.conftest import answered
from tomviz import api
from tomviz.belief.lines import proposal
from tomviz.belief.lines.drawing import PHONE, WIDE, draw
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.phrases import people_in, phrases_in
from tomviz.belief.lines.result import Lines
from tomviz.belief.lines.topic import About, Topic
from tomviz.errors import TomvizError

TOLD = [
    "It is raining.",
    "Ann puts her keys in the box.",
    "Ann walks to the shop.",
    "Ben hides them under the old rug.",
]
STORY = " ".join(TOLD)


@pytest.fixture
def tiny(worker, monkeypatch):
    monkeypatch.setattr(api._model, "Worker", lambda *_, **__: worker)
    return api.Model(worker.spec.name)


def test_every_chance_is_that_of_a_stock_model_asked_one_question(tiny, tiny_folder, monkeypatch):
    requests = answered(monkeypatch, "forward")
    table = tiny.beliefs(STORY, ["Ann", "Ben"], "keys", ["box", "old rug"]).table
    assert len(requests) == 1
    model = AutoModelForCausalLM.from_pretrained(tiny_folder())
    tokenizer = AutoTokenizer.from_pretrained(tiny_folder())

    def expected(text):
        chat = [{"role": "user", "content": text}]
        start = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        replies = ("In the box.", "Under the old rug.")
        both = [tokenizer.encode(start + own, add_special_tokens=False) for own in replies]
        shared = next(at for at, (a, b) in enumerate(zip(*both, strict=False)) if a != b)
        with torch.no_grad():
            scored = [model(torch.tensor([ids])).logits[0].log_softmax(-1) for ids in both]
        means = [
            np.mean([own[at - 1, ids[at]] for at in range(shared, len(ids))])
            for own, ids in zip(scored, both, strict=True)
        ]
        return softmax(np.array(means) * np.mean([len(ids) - shared for ids in both]))

    cells = table.fillna({"person": ""}).groupby(["sentence", "person"])["chance"]
    assert set(cells.groups) == {(n, who) for n in (2, 3, 4) for who in ("", "Ann")} | {(4, "Ben")}
    for (count, who), found in cells:
        question = f"Where does {who} think the keys are?" if who else "Where are the keys now?"
        wanted = expected(f"{' '.join(TOLD[:count])}\n\n{question}")
        assert np.log(found.tolist()) == pytest.approx(np.log(wanted), abs=2e-3)


@pytest.mark.parametrize(
    ("about", "person", "asked", "answer"),
    [
        (About.CONTENTS, "Ann", "What does Ann think is in the tin?", "Hot."),
        (About.CONTENTS, None, "What is really in the tin?", "Hot."),
        (
            About.STATE,
            "Ann",
            "Does Ann believe the tin is hot or cold?",
            "Ann believes the tin is hot.",
        ),
        (About.STATE, None, "Is the tin hot or cold now?", "The tin is hot."),
    ],
)
def test_contents_and_states_have_questions_of_their_own(about, person, asked, answer):
    question = Topic.of(Passage.of(STORY), "Ann", "tin", "hot, cold", about).question("So.", person)
    assert (question.text, question.replies[0]) == (f"So.\n\n{asked}", answer)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Mrs. Li waits. She goes. It rains.", ("Mrs. Li waits.", "She goes.", "It rains.")),
        ("Al comes\nAl goes\n", ("Al comes.", "Al goes.")),
        ("al comes in. bo goes out. it rains", ("al comes in.", "bo goes out.", "it rains")),
        (
            "Al sits, but Bo goes and then Al eats.",
            ("Al sits,", "but Bo goes", "and then Al eats."),
        ),
    ],
)
def test_a_passage_is_taken_a_sentence_or_a_clause_at_a_time(text, sentences):
    assert Passage.of(text).sentences == sentences


def test_the_options_are_the_passages_own_words():
    passage = Passage.of(
        "In Lima, Dr. Osei drops the car keys into a red bowl. His niece Ana watches. The porter "
        "takes them from the bowl to Ana's bag. I call a doctor."
    )
    assert people_in(passage) == ["Dr. Osei", "Ana", "the porter", "the narrator"]
    assert next(map(str, phrases_in(passage))) == "the car keys"
    places = [own.places for own in phrases_in(passage) if own.is_only_a_place]
    assert places == [["in the red bowl"], ["in Ana's bag", "on Ana's bag"]]


@pytest.mark.parametrize(
    ("liked", "thing", "places"),
    [
        (["The pen.", "On the shelf.", "In the box."], "the pen", ("in the box", "on the shelf")),
        (["The hat.", "In the yard.", "In the box."], "the hat", ("in the box", "in the yard")),
    ],
)
def test_the_model_chooses_the_thing_and_the_places(liked, thing, places, monkeypatch):
    def judge(_, questions):
        ranks = {reply: 9.0 - at for at, reply in enumerate(liked)}
        return [softmax([ranks.get(own, 0) for own in one.replies]) for one in questions]

    monkeypatch.setattr(proposal, "chances", judge)
    text = "Al puts a pen and a hat in the box. Al runs to the yard. Bo moves one to the shelf."
    assert proposal.propose(None, Passage.of(text), Topic()) == Topic(("Al", "Bo"), thing, places)


@pytest.mark.parametrize(
    "text",
    [
        "Al puts a pen in the tin. Bo takes the pen out of the tin and puts it in the box.",
        "Al has a tin, a box and a pen. Al puts the pen in the tin. Bo moves it to the box.",
    ],
)
def test_a_place_is_not_taken_for_the_thing_however_much_the_model_likes_it(text, monkeypatch):
    def judge(_, questions):
        return [softmax([9.0 * ("pen" not in own) for own in one.replies]) for one in questions]

    monkeypatch.setattr(proposal, "chances", judge)
    assert proposal.propose(None, Passage.of(text), Topic()).thing == "the pen"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["The ball rolls from the box to the bag."], "can't propose the people from"),
        (["Ann sings. Ben sleeps."], "the thing or two or more places"),
        ([STORY, ["Bob"]], "doesn't mention Bob"),
        ([STORY, None, None, list("abcde")], "at most 4 places"),
        ([STORY, [3]], "in words"),
        ([" "], "is empty"),
        (["Al goes. " * 31], "30 sentences"),
    ],
)
def test_what_is_missing_or_wrong_is_named(tiny, arguments, message):
    with pytest.raises(TomvizError, match=message):
        tiny.beliefs(*arguments)


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_each_dot_is_in_its_places_column_and_none_hides_another(size):
    people, places = ("Al", "Bo", "Cy", "Di"), ("in a", "in b", "in c", "in <d>")
    where = np.array([[0, 3], [0, 0], [0, 3], [0, 3], [0, 1]])
    shares = np.eye(4)[where]
    shares[4, 0] = np.nan
    lines = Lines(
        "it", Passage(("Al, Bo & Cy.", "Di <b>.")), Topic(people, "the x", places), shares
    )
    assert "sentence 2: Al thinks that the x is in a, and not in <d>." in lines.finding
    svg = ElementTree.fromstring(draw(lines, size=size).file())
    texts = {"".join(own.itertext()): own for own in svg.findall(".//{*}text")}
    assert "Di <b>." in texts
    columns = np.array([float(texts[own].get("x")) for own in places])
    dots = np.array(
        [[float(own.get(a)) for a in ("cx", "cy", "r")] for own in svg.findall("./{*}g/{*}circle")]
    )
    assert np.abs(dots[:, :1] - columns).argmin(1).tolist() == [0, 0, 0, 3, 0, 3, 1]
    apart = np.linalg.norm(dots[:, None, :2] - dots[:, :2], axis=-1)
    assert apart[np.triu_indices(len(dots), 1)].min() >= 2 * dots[:, 2].max()


def test_the_command_reads_a_file_and_saves_the_apis_figure(
    tomviz, tiny, worker, tmp_path, monkeypatch
):
    (file := tmp_path / "story.txt").write_text("\n".join(TOLD))
    options = (*use_worker(worker, monkeypatch), "--save", tmp_path / "lines.svg", "--json")
    printed, found = json.loads(tomviz("beliefs", file, *options)[1]), tiny.beliefs(STORY)
    (rows,) = printed["lines"].values()
    assert [row["chance"] for row in rows] == found.table["chance"].tolist()
    assert (printed["people"], printed["thing"]) == (["Ann", "Ben"], "the keys")
    assert (tmp_path / "lines.svg").read_bytes() == found.figure().file()
    assert len(re.findall(b">in the box<", found.figure(found).file())) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["storey.txt"], "There is no file"),
        (["--save", "lines.png"], "ends in .svg"),
        (["--control", "--model", "us/untaught"], "tomviz train belief"),
    ],
)
def test_the_command_refuses_before_a_model_loads(tomviz, arguments, cause, monkeypatch):
    assert_refused(tomviz, ["beliefs", *arguments], cause, monkeypatch)
