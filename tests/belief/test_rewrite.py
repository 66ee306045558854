"""The PPT rewrite: what tags can do, the shipped tagger, its training, and what ships as text."""

import csv
import json
import re
from copy import deepcopy
from dataclasses import astuple, replace
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import processors
from transformers import AutoModel, RobertaConfig

from tests import tiny
from tomviz.belief.rewrite import rewriters, run
from tomviz.belief.rewrite.learned import retold
from tomviz.belief.rewrite.lessons import example_of, timelines
from tomviz.belief.rewrite.marked import MARK, WORDS, Marked, read_marked
from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.rewrite.run import RewriterRequest, train_rewriter
from tomviz.belief.rewrite.tags import KEEP, OPTIONS, TAGS, Reading
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories import bigtom
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Condition, Story
from tomviz.belief.study.material import (
    current_rewrite,
    keep_rewrites,
    parse_rewrites,
    rewrites_of,
    stories_of,
    unusual_rewrites,
)
from tomviz.belief.study.result import Study
from tomviz.engine.client import Client
from tomviz.engine.protocol import EncoderSpec, Tag
from tomviz.engine.supervisor import Worker
from tomviz.storage import cache_dir, data_dir, digest
from tomviz.store.catalogue import all_results

KILN = Marked(
    {
        "id": "kiln",
        "protagonist": "Ana",
        "setup": "{Ana|You} {binds|bind} books. {She|You} {wants|want} {her|your} glue warm.",
        "event": "{Her|Your} brother turns the stove off while {she|you} {is|are} upstairs.",
        "noticed": "{Ana|You} {hears|hear} him do it.",
        "missed": "Ana hears nothing.",
        "question": "{Does|Do} {Ana|you} believe {her|your} glue is warm or cold?",
        "answer_if_noticed": "{Ana|I} {believes|believe} {her|my} glue is cold.",
        "answer_if_missed": "{Ana|I} {believes|believe} it is as warm as {she|I} left it.",
    }
)


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.delattr(rewriters, "rewrite_by_model")


def sure_of(marked):
    """Its words, and the scores of a tagger that has learned its lesson by heart."""
    labels = example_of(marked)[1].clip(min=0)
    scores = [20 * np.eye(n)[own] for n, own in zip(OPTIONS, labels.T, strict=True)]
    return Reading.of(marked.story).words, np.hstack(scores)


def test_the_tags_of_a_marked_story_give_back_what_its_marks_say():
    taught = read_marked(WORDS / "teaching.toml")
    wrong = [own for own in taught if not own.is_retold_by(retold(own.story, *sure_of(own)))]
    assert len(taught) > 500
    assert wrong == []


PIECES = [
    *("the glue", "Ivo's", "and", "Zoë", "co-op", "“so”", "3.5", "雪"),
    *("{she|you}", "{She|You}", "{her|your}", "{herself|yourself}", "{Ana's|your}"),
    *("{Mary Ann|You}", "{The pilot|You}", "{isn’t|aren’t}", "{has|have}", "{was|were}"),
    *("{carries|carry}", "{re-salts|re-salt}", "{she's|you're}", "{she's|you've}", "{Goes|Go}"),
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(" ".join))
def test_any_marks_come_back_from_their_tags(text):
    marked = Marked({**KILN.parts, "setup": text})
    assert retold(marked.story, *sure_of(marked)).setup == MARK.sub(r"\2", text)


@given(st.integers(0, 2**32))
def test_whatever_the_scores_a_word_is_kept_dropped_made_a_pronoun_or_made_to_agree(seed):
    story = Story("any", "Ana", *["Ana carries figs"] * 7)
    words = Reading.of(story).words
    scores = np.random.default_rng(seed).normal(size=(len(words), sum(OPTIONS)))
    rewrite = retold(story, words, scores)
    for part in PARTS:
        first = "i|me|my|mine|myself|we|us|ours?|ourselves"
        pronoun = first if part.startswith("answer") else "you|yours?|yourself|yourselves"
        slots = (f"( (?:{own}|{pronoun}|'ve))?" for own in ("ana", "carries|carry", "figs?"))
        assert re.fullmatch("".join(slots), f" {getattr(rewrite, part)}".lower().rstrip())


@pytest.mark.parametrize(
    ("text", "sure", "unsure", "doubt"),
    [
        ("binds", 0.95, 0.85, "“binds” in “Ana binds books. She” may be “bind” or “binds”."),
        ("nothing", 0.85, 0.75, "Ana may know of “Ana hears nothing.”"),
    ],
)
def test_a_doubt_comes_when_a_word_or_a_sentence_is_not_likely_enough(text, sure, unsure, doubt):
    def rewrite(chance):
        words, scores = sure_of(KILN)
        odds = np.log(chance / (1 - chance))
        if text == "binds":
            scores[[own.text for own in words].index(text), TAGS.index("(keep)")] = 20 - odds
        else:
            scores[[own.part == "missed" for own in words], -2:] = 0, odds
        return retold(KILN.story, words, scores)

    assert (rewrite(sure).doubts, rewrite(unsure).doubts) == ((), (doubt,))
    assert KILN.is_retold_by(rewrite(unsure))


def test_a_studys_saved_rewrites_keep_what_was_witnessed():
    rewrite = replace(retold(KILN.story, *sure_of(KILN)), witnessed="You bind books.")
    keep_rewrites({"kiln": rewrite})
    (path,) = (cache_dir() / "rewrites").iterdir()
    assert parse_rewrites(path.read_bytes()) == {"kiln": rewrite}
    assert json.loads(path.read_bytes())["format"] == 2


def test_an_export_takes_along_what_the_rules_wrote_unless_that_ships(tiny_study):
    keep_rewrites(used := rewrites_of(tiny_study))
    manifest = replace(tiny_study.manifest, data=replace(tiny_study.manifest.data, source="prose"))
    assert unusual_rewrites(tiny_study) is None
    assert parse_rewrites(unusual_rewrites(replace(tiny_study, manifest=manifest))) == used


def test_a_timelines_lines_are_its_story_and_some_but_not_all_are_left_out():
    drawn = list(islice(timelines(0), 40))
    for story, lines in drawn:
        told = "".join(words for words, _ in lines)
        assert "".join(told.split()) == story.false_belief.story.replace(" ", "")
        assert not all(is_left_out for _, is_left_out in lines)
    assert sum(any(is_left_out for _, is_left_out in lines) for _, lines in drawn) > 30


def test_the_shipped_tagger_rewrites_a_whole_story():
    assert replace(automatic_rewrite(KILN.story), doubts=()) == Rewrite(
        "You bind books. You want your glue warm.",
        "Your brother turns the stove off while you are upstairs.",
        "You hear him do it.",
        "Do you believe your glue is warm or cold?",
        "I believe my glue is cold.",
        "I believe it is as warm as I left it.",
        origin="model",
    )


@pytest.mark.parametrize(
    "setup",
    [
        "{Ana|You} {calls|call} {her|your} uncle, and he brings his saw.",
        "{Ana|You} {finds|find} a mug that is clean and {fills|fill} it.",
        "{Ana|You} {rows|row}. The tide helps {her|you} reach the pier.",
        "{Ana|You} {packs|pack} cups, plates and forks. {She’s|You’re} tired.",
    ],
)
def test_the_shipped_tagger_leaves_other_peoples_words_alone(setup):
    story = Marked({**KILN.parts, "setup": setup}).story
    assert automatic_rewrite(story).setup == MARK.sub(r"\2", setup)


def test_the_shipped_tagger_keeps_the_move_that_was_seen_and_leaves_out_the_next():
    setup = "Mia and Tom are in the kitchen. Mia puts the key in the box."
    moves = (
        "Tom moves the key to the vase.",
        "Mia leaves the kitchen. Tom moves the key to the bag.",
    )
    asked = "Where does Mia think the key is?", "In the bag.", "In the vase."
    rewrite = automatic_rewrite(Story("timeline", "Mia", setup, moves[0], "", moves[1], *asked))
    assert rewrite.false_belief.story.removesuffix(" You leave the kitchen.") == (
        "You and Tom are in the kitchen. You put the key in the box. Tom moves the key to the vase."
    )


def test_a_story_about_nobody_or_somebody_else_is_doubted():
    nobody = automatic_rewrite(replace(KILN.story, protagonist=""))
    assert (nobody.setup, nobody.doubts) == (KILN.story.setup, ("It has no protagonist.",))
    assert automatic_rewrite(replace(KILN.story, setup="The stove is lit.")).doubts


def test_a_tiny_encoder_learns_to_tag_and_reads_a_long_text_in_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_STEPS_A_CHECKPOINT", 5)
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "max_position_embeddings": 514, "intermediate_size": 32}
    AutoModel.from_config(RobertaConfig(**tiny.SIZES | sizes)).save_pretrained(tmp_path / "own")
    tokenizer = deepcopy(tiny.tokenizer())
    tokenizer.backend_tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", 1), ("<s>", 0), add_prefix_space=False
    )
    tokenizer.save_pretrained(tmp_path / "own")
    with Worker(EncoderSpec(str(tmp_path / "own"))) as worker:
        rewriter = train_rewriter(RewriterRequest(worker.spec, steps=20), worker)

        def scores(count):
            starts = tuple(range(0, 4 * count, 4))
            return Client(worker).call(Tag("Ana", "the " * count, starts, rewriter.weights))

        assert (scores(3).shape, scores(1200).shape) == ((3, sum(OPTIONS)), (1200, sum(OPTIONS)))
        assert (scores(3)[:, : len(TAGS)].argmax(1) == TAGS.index("(keep)")).all()
    losses = rewriter.manifest.losses
    assert len(losses) == 4
    assert losses[-1] < 0.9 * losses[0]


def test_the_built_in_stories_need_no_model(no_model):
    rewrites = [automatic_rewrite(story) for story in load_stories("builtin").stories]
    assert {(own.origin, own.doubts) for own in rewrites} == {("rules", ())}


def test_every_shipped_study_has_the_text_that_its_checksum_is_of(real_datasets, no_model):
    studies = [own for own in all_results() if isinstance(own, Study)]
    assert {own.manifest.data.source for own in studies} >= {"builtin", "bigtom"}
    for study in studies:
        story = stories_of(study)[study.kept["story"].iloc[0]]
        assert list(rewrites_of(study)) == study.stories["story"].tolist(), study.id
        assert current_rewrite(story, study) == rewrites_of(study)[story.id]


AUDITED = {
    Condition.FORWARD_BELIEF: "6c3350e84a8b8d695ba3f0cd2328b19a7d383fb4fbccbf520554b81efb2ee946",
    Condition.FORWARD_ACTION: "82a7b6a64cb73f8e8793dc01e143ce04124023c13ab4b891c033aeb313e20cdf",
}


@pytest.mark.parametrize("condition", AUDITED)
def test_bigtoms_rewrites_are_the_audited_ones(real_datasets, no_model, condition):
    with (data_dir() / "bigtom" / "bigtom.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter=";"))
    stories = [bigtom.story_from_row("row", row, condition) for row in rows]
    rewrites = [automatic_rewrite(story) for story in stories]
    texts = [astuple(result)[:6] for result in rewrites]

    assert len(texts) == 200
    for story, parts in zip(stories, texts, strict=True):
        text = " ".join(parts)
        assert not re.search(rf"\b{story.protagonist}\b", text)
        assert not re.search(r"\b([Yy]ou (is|was|has|does)|I (is|are|has|does)|Does you)\b", text)
        assert not re.search(r"\b(you|your)\b", " ".join(parts[4:]), re.IGNORECASE)
    assert not any(result.doubts or result.witnessed for result in rewrites)
    assert digest(texts) == AUDITED[condition], "Stored studies rest on this very text."


@pytest.mark.parametrize(
    ("told", "new"),
    [
        ("While she is out, Sam waits.", "While you are out, Sam waits."),
        ("When Nora walks off, Sam waits.", "When you walk off, Sam waits."),
        ("Then she always waits.", "Then you always waits."),  # left to the model
        ("The man beside Nora is tall.", "The man beside you is tall."),
    ],
)
def test_a_verb_agrees_with_a_subject_that_became_you_whatever_the_model_says(told, new):
    story = Story("one", "Nora", told, "", "", "", "Why?", "Yes.", "No.")
    words = Reading.of(story).words
    scores = np.zeros((len(words), sum(OPTIONS)))
    for row, word in zip(scores, words, strict=True):
        row[TAGS.index("you" if word.text in ("Nora", "she") else KEEP)] = 20
    assert retold(story, words, scores).setup == new
