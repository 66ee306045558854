"""All that the releases stored still opens whole, with the same words, numbers and tensors."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from tests.released import calls, commands, seams
from tests.released.matching import assert_matches
from tests.released.workspace import FIXTURES, LATER, MODEL, own_hub, recorded
from tomviz import api

MADE = recorded("made") | recorded("made", LATER)
STORED = {
    folder.name: release
    for release in (FIXTURES, LATER)
    for folder in sorted(release.glob("cache/results/*"))
}
CONCEPTS = {"fitted": "hedging", "mean": "Peut-être", "imported": "borrowed", "combined": "mixture"}


def of_kind(kind):
    return [name for name in STORED if name.startswith(f"{kind}-")]


def files_of(name):
    return STORED[name] / "cache" / "results" / name


def assert_has_its_tables(name):
    opened = seams.tables_of(name)
    for path in files_of(name).glob("*.parquet"):
        was = pd.read_parquet(path)
        pd.testing.assert_frame_equal(opened[path.name][was.columns], was, check_exact=True)


def assert_same_vectors(found, name):
    stored = load_file(files_of(name) / "vectors.safetensors")
    blocks = {int(block): vector for block, vector in stored.items() if block.isdecimal()}
    assert blocks
    np.testing.assert_equal(found, blocks)


def texts_in(exported, name=MADE["own-study"]):
    """The stories and rewrites that a study's zip file takes along."""
    with zipfile.ZipFile(exported) as archive:
        return [json.loads(archive.read(f"{name}/{own}.json")) for own in ("stories", "rewrites")]


def test_every_stored_result_is_listed(upgraded):
    status, out, err = upgraded.run("results --json")
    assert (status, err) == (0, "")
    assert STORED.keys() <= {record["id"] for record in json.loads(out)}


def test_every_result_gives_the_same_figures(upgraded):
    for name, release in STORED.items():
        assert_matches(upgraded.json(f"results {name}"), recorded(f"results/{name}", release), name)


@pytest.mark.usefixtures("upgraded")
def test_every_result_has_the_same_tables():
    for name in STORED.keys() - of_kind("accuracy"):
        assert_has_its_tables(name)


@pytest.mark.usefixtures("upgraded")
@pytest.mark.parametrize("name", of_kind("accuracy"))
def test_an_accuracy_run_has_an_item_with_the_same_chances_for_each_answered_version(name):
    expected = {}
    for row in pd.read_parquet(files_of(name) / "stories.parquet").to_dict("records"):
        has_one_ending = np.isnan(row["true_belief_p_missed"])
        for version in ("false_belief", "true_belief"):
            chances = [row[f"{version}_p_missed"], row[f"{version}_p_noticed"]]
            if version == "true_belief" and not row["condition"].endswith("control"):
                chances.reverse()
            if not np.isnan(chances[0]):
                key = (row["condition"], row["story"], "as_told" if has_one_ending else version)
                expected[key] = [*chances, row.get(f"{version}_p_other", np.nan)]
    items = seams.tables_of(name)["items.parquet"].dropna(subset="p_right")
    found = items.set_index(["condition", "story", "version"])[["p_right", "p_wrong", "p_other"]]
    assert expected
    np.testing.assert_equal({key: list(row) for key, row in found.iterrows()}, expected)


@pytest.mark.usefixtures("upgraded")
def test_every_study_has_the_same_activations():
    for name in of_kind("study"):
        for layer, was in load_file(files_of(name) / "activations.safetensors").items():
            np.testing.assert_array_equal(api.open_study(name).activations(int(layer)), was[:2])


@pytest.mark.usefixtures("upgraded")
def test_a_switch_has_the_same_directions():
    was = load_file(files_of(MADE["switch"]) / "directions.safetensors")
    np.testing.assert_equal(seams.directions_of(MADE["switch"]), was)


def test_a_belief_adapter_changes_the_model_and_is_exported_as_it_was(upgraded):
    with own_hub(upgraded.home):
        assert_matches(calls.under_the_belief_adapter(), recorded("calls/taught", LATER))
    upgraded.json(f"results {MADE['belief']} --peft again")
    found, was = (load_file(f"{own}/adapter_model.safetensors") for own in ("again", "peft"))
    np.testing.assert_equal(found, was)


@pytest.mark.usefixtures("upgraded")
@pytest.mark.parametrize(("made", "name"), CONCEPTS.items())
def test_a_concept_has_the_same_name_and_vectors(made, name):
    with api.Model(MODEL) as model:
        concept = model.concept(name)
    assert concept.name == name
    assert_same_vectors(concept.vectors, MADE[made])


@pytest.mark.usefixtures("empty")
@pytest.mark.parametrize("suffix", ["zip", "safetensors", "gguf"])
def test_an_exported_concept_is_imported_with_the_same_vectors(suffix):
    with api.Model(MODEL) as model:
        concept = model.concept(f"hedging.{suffix}")
    assert concept.name == "hedging"
    assert_same_vectors(concept.vectors, MADE["fitted"])


@pytest.mark.parametrize("made", ["belief", "trace", "switch", "tournament", "mixed-study"])
def test_an_exported_result_is_imported_with_the_same_figures_and_tables(empty, made):
    found, expected = empty.json(f"import {made}.zip"), recorded(f"results/{MADE[made]}", LATER)
    if made == "mixed-study":  # its stories move into the working cache
        del expected["manifest"]["data"]["source"], expected["manifest"]["command"]
    assert_matches(found, expected)
    assert_has_its_tables(MADE[made])


@pytest.mark.usefixtures("upgraded")
def test_stories_with_one_ending_or_further_answers_have_the_same_words():
    stories = api.load_stories("mixed.json")
    assert_matches(calls.attributes(stories), recorded("calls/mixed", LATER))
    assert_matches(calls.attributes(api.rewrite(stories[0])), recorded("calls/confirmed", LATER))
    api.open_study(name := MADE["mixed-study"]).save("again.zip")
    assert_matches(texts_in("again.zip", name), texts_in("mixed-study.zip", name))


@pytest.mark.usefixtures("upgraded")
def test_the_kept_copy_of_one_ending_stories_has_the_rows_of_the_users_file():
    (kept,) = LATER.glob("cache/stories/*/passages.json")
    found = [
        [own.false_belief.story, own.question, *own.false_belief.choices[::-1], *own.other_answers]
        for own in api.load_stories(kept)
    ]
    assert found == pd.read_csv("passages.csv").to_numpy().tolist()


def test_a_part_still_fits_a_local_folder_whose_files_are_unchanged(stored):
    folder, manifest = stored.local_model(), stored.results / MADE["reader"] / "manifest.json"
    fields = json.loads(manifest.read_bytes())
    fields["model"] |= {"name": str(folder), **recorded("local-model")}
    manifest.write_text(json.dumps(fields))
    read = commands.READING["read"].replace(MODEL, "local")
    assert_matches(stored.json(read), recorded("commands/read"))


def test_a_study_keeps_its_rewrites_once_the_correction_is_gone(stored):
    shutil.rmtree(stored.cache / "corrections")
    assert api.rewrite(calls.own_stories()[2]).origin == "rules"
    api.open_study(MADE["own-study"]).save("again.zip")
    assert_matches(texts_in("again.zip"), texts_in("study.zip"))


def test_an_exported_study_opens_with_its_stories_and_rewrites(empty):
    name = MADE["own-study"]
    found, expected = empty.json("import study.zip"), recorded(f"results/{name}")
    assert_matches(found, expected)
    assert_matches(empty.json(commands.READING["tune-own"]), recorded("commands/tune-own"))
    api.open_study("study.zip").save("again.zip")
    assert_matches(texts_in("again.zip"), texts_in("study.zip"))


def test_an_exported_part_is_imported_and_used(empty):
    assert_matches(empty.json("import prices.zip"), recorded(f"results/{MADE['prices']}"))
    assert_matches(empty.json(commands.READING["read-prices"]), recorded("commands/read-prices"))


@pytest.mark.usefixtures("upgraded")
def test_a_concept_from_before_the_trials_has_its_report_and_no_picture_of_the_user():
    with api.Model(MODEL) as model:
        report, talk = model.concept("hedging").report(), model.conversation()
        talk.say("Hi")
        assert talk.picture("hedging").empty
    assert (report.trials, len(report.figures())) == (None, 2)
    assert "Fit it again" in report.verdict
    assert report.replies.iloc[0, 0] in report._repr_html_()
