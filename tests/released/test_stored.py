"""All that the release stored still opens whole, and is found by the commands that made it."""

import json
import shutil
import zipfile

import pytest

from tests.released import calls, commands
from tests.released.matching import assert_matches
from tests.released.workspace import FIXTURES, MODEL, pieces_written, recorded
from tomviz import api
from tomviz.artifacts.catalogue import all_artifacts, find_artifact
from tomviz.training.on_demand import adapter_ids

MADE = recorded("made")
STORED = sorted(path.name for path in (FIXTURES / "cache" / "results").iterdir())
ONCE_SHIPPED = {name for name in recorded("shipped") if name.startswith("adapter-")}


def texts_in(exported):
    """The stories and rewrites that a study's zip file takes along."""
    with zipfile.ZipFile(exported) as archive:
        names = (f"{MADE['own-study']}/{name}.json" for name in ("stories", "rewrites"))
        return [json.loads(archive.read(name)) for name in names]


def test_every_stored_and_shipped_result_is_listed(stored):
    status, out, err = stored.run("results --json")
    listed = {record["id"] for record in json.loads(out)}
    assert (status, err) == (0, "")
    assert {*STORED, *recorded("shipped")} - listed == ONCE_SHIPPED


def test_an_adapter_that_no_longer_ships_is_trained_under_the_id_that_it_had():
    artifacts = all_artifacts()[0]
    model = find_artifact("decoder-smollm2-135m").manifest.model
    assert set(adapter_ids(model, artifacts).values()) == ONCE_SHIPPED


def test_every_bundle_gives_the_same_figures(stored):
    for name in STORED:
        assert_matches(stored.json(f"results {name}"), recorded(f"results/{name}"), name)


@pytest.mark.parametrize("name", [name for name in commands.MAKING if name != "tour"])
def test_a_command_finds_its_stored_result(stored, name):
    """`tomviz record` never looked for one."""
    manifest = stored.results / MADE[name] / "manifest.json"
    written_at = manifest.stat().st_mtime_ns
    with pieces_written() as pieces:
        assert_matches(stored.json(commands.MAKING[name]), recorded(f"results/{MADE[name]}"))
    assert stored.result_ids() == set(STORED)
    assert (pieces, manifest.stat().st_mtime_ns) == ([], written_at)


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


@pytest.mark.parametrize("name", ["haggling.json", "deal.json"])
def test_a_saved_chat_loses_nothing_by_being_opened_and_saved(stored, name):
    with api.Model(MODEL) as model:
        model.chat(name).save("again.json")
    again, first = (json.loads((stored.home / own).read_bytes()) for own in ("again.json", name))
    assert_matches(again, first | {"format": 2})
