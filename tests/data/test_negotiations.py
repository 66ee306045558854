"""Loading negotiations by name, and the readers against the published datasets."""

import os
import shutil
from collections import Counter

import pytest

from tomviz.data.downloads import DATASETS, MissingDatasetError
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.dialogues.sources import load_dialogues, sources
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.scenario import SCENARIOS

PUBLISHED = [source for source in sources() if source in DATASETS and source not in SCENARIOS]


def ids(source, split):
    return {dialogue.id for dialogue in load_dialogues(source) if dialogue.split == split}


def test_an_unknown_source_lists_the_choices():
    with pytest.raises(TomvizError, match="from: builtin, casino, negotiationtom, craigslist"):
        load_dialogues("bigtom")


@pytest.mark.parametrize("source", PUBLISHED)
def test_an_absent_dataset_says_how_to_get_it(source):
    with pytest.raises(MissingDatasetError, match=f"isn't downloaded. Run `tomviz data {source}`"):
        load_dialogues(source)


@pytest.mark.parametrize("source", PUBLISHED)
@pytest.mark.parametrize("content", ["<html>Sign in</html>", "[]"])
def test_a_damaged_dataset_says_how_to_get_it_again(source, content):
    DATASETS[source].folder.mkdir(parents=True)
    for path in DATASETS[source].paths:
        path.write_text(content)
    with pytest.raises(MissingDatasetError, match=f"damaged. Run `tomviz data {source}`"):
        load_dialogues(source)


def test_a_dataset_is_read_again_only_when_it_changes(real_datasets, tmp_path, monkeypatch):
    dataset = DATASETS["craigslist"]
    originals = dataset.paths
    monkeypatch.setenv("TOMVIZ_DATA", str(tmp_path))
    dataset.folder.mkdir()
    for original, copy in zip(originals, dataset.paths, strict=True):
        shutil.copyfile(original, copy)
    assert load_dialogues("craigslist") is load_dialogues("craigslist")
    copy.write_text("[]")
    os.utime(copy, (1, 1))
    with pytest.raises(MissingDatasetError, match="damaged"):
        load_dialogues("craigslist")


@pytest.mark.parametrize("name", sorted(DATASETS.keys() - {"fantom"}))
def test_the_pinned_checksums_are_the_published_files(real_datasets, name):
    assert DATASETS[name].is_intact()


@pytest.mark.parametrize(
    ("source", "sizes"),
    [("casino", [900, 30, 100]), ("craigslist", [0, 453, 667]), ("negotiationtom", [221, 56, 119])],
)
def test_the_splits_are_the_papers(real_datasets, source, sizes):
    assert [len(ids(source, split)) for split in Split] == sizes
    assert len(load_dialogues(source)) == sum(sizes)


def test_casino_holds_only_what_was_said(real_datasets):
    for dialogue in load_dialogues("casino"):
        assert dialogue.turns[0].speaker == 0
        assert all(sorted(order) == sorted(CAMPSITE.items) for order in dialogue.priorities)
        assert not any(turn.text.endswith(("-Deal", "Walk-Away")) for turn in dialogue.turns)


def test_craigslist_buyers_aim_no_higher_than_sellers(real_datasets):
    dialogues = load_dialogues("craigslist")
    assert {dialogue.scenario for dialogue in dialogues} == {BARGAIN}
    assert len({dialogue.category for dialogue in dialogues}) == 6
    assert all(0 < dialogue.prices[0] <= dialogue.prices[1] for dialogue in dialogues)


def test_negotiationtom_has_every_round(real_datasets):
    rounds = Counter(d.split for d in load_dialogues("negotiationtom") for _ in d.rounds)
    assert [rounds[split] for split in Split] == [1335, 334, 711]


def test_a_negotiationtom_belief_is_the_other_speakers_desire(real_datasets):
    for dialogue in load_dialogues("negotiationtom"):
        assert dialogue.rounds[-1].turns == len(dialogue.turns)
        for round_ in dialogue.rounds:
            assert None in round_.desires or round_.beliefs == round_.desires[::-1], dialogue.id


def test_one_datasets_test_split_overlaps_the_others_training(real_datasets):
    assert len(ids("negotiationtom", Split.TEST) & ids("casino", Split.TRAIN)) == 101
    assert len(ids("casino", Split.TEST) & ids("negotiationtom", Split.TRAIN)) == 23


def test_casino_and_negotiationtom_agree(real_datasets):
    def said(dialogue):
        return [(turn.speaker, turn.text) for turn in dialogue.turns]

    casino = {dialogue.id: dialogue for dialogue in load_dialogues("casino")}
    for dialogue in load_dialogues("negotiationtom"):
        assert dialogue.priorities == casino[dialogue.id].priorities
        assert said(dialogue) == said(casino[dialogue.id])
