"""Every released command takes the same flags, and prints JSON with the same keys."""

import json
import shutil
from operator import itemgetter

import pandas as pd
import pytest

from tests.released import commands, seams
from tests.released.matching import assert_matches, keys_of
from tests.released.workspace import FIXTURES, LATER, recorded

MADE, FLAGS, JOBS = recorded("made"), recorded("flags", LATER), recorded("jobs")
MADE_LATER = recorded("made", LATER)
STOPPED_STUDIES = {
    "unchecked": (FIXTURES, JOBS["study"]["job"], commands.MAKING["study"]),
    "checked": (LATER, recorded("job", LATER)["job"], commands.MAKING_LATER["answers-study"]),
}
RENAMED = {
    "The reader pools many tokens at three layers, and isn't the paper's probe.": (
        "Our probes pool many tokens at three layers, unlike the paper's."
    ),
    "Reader": "Our probes",
}
"""The wording of `tomviz table` that the changelog tells programs to update."""


def made_by(space, command):
    """What the command prints, and the id of the one result that it stores."""
    before, printed = space.result_ids(), space.json(command)
    (made,) = space.result_ids() - before
    assert list(space.cache.glob("jobs/*/request.json")) == []
    return printed, made


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags_and_choices(command):
    found = commands.flag_table()[command]
    for name, was in FLAGS[command].items():
        found[name]["case_sensitive"] |= was["case_sensitive"]  # a flag may come to take any case
        found[name]["required"] |= was["required"]  # or to be optional
    assert_matches(found, FLAGS[command], command)
    assert [name for name in found.keys() - FLAGS[command] if found[name]["required"]] == []


@pytest.mark.parametrize("name", commands.READING)
def test_a_command_prints_what_it_did_from_the_stored_parts(stored, name, request):
    if name.startswith("chat"):  # its words are computed anew
        request.getfixturevalue("short_replies")
    both = stored.json(commands.READING[name]), recorded(f"commands/{name}")
    if name == "rewrite-file":  # the tagger now writes the same words for a user's own story
        both[1][0]["origin"] = "model"
    if name == "data":  # there may be more datasets
        both = [{row["name"]: row for row in rows} for rows in both]
    assert_matches(*map(keys_of, both) if name.startswith("chat") else both)


@pytest.mark.parametrize("name", commands.READING_LATER)
def test_a_command_prints_what_it_did_from_the_later_parts(upgraded, name):
    found = upgraded.json(commands.READING_LATER[name])
    assert_matches(found, recorded(f"commands/{name}", LATER))


# Recording the tour would take as long as all the rest.
@pytest.mark.parametrize("name", [name for name in commands.MAKING if name != "tour"])
def test_a_command_finishes_any_stopped_job_and_prints_the_same_keys(empty, name):
    empty.restore(without=MADE[name])
    if name in JOBS:
        empty.restore_job(JOBS[name]["job"])
    printed, _ = made_by(empty, commands.MAKING[name])
    assert_matches(keys_of(printed), keys_of(recorded(f"results/{MADE[name]}")))


@pytest.mark.parametrize("name", ["one-ending-accuracy", "one-ending-trace", "fitted", "imported"])
def test_a_later_command_prints_the_same_keys(empty, name):
    printed, _ = made_by(empty, commands.MAKING_LATER[name])
    expected = recorded(f"results/{MADE_LATER[name]}", LATER)
    if name == "one-ending-accuracy":  # it is measured only where it has to choose the readout
        expected["manifest"]["letter_bias"] = None
    assert_matches(keys_of(printed), keys_of(expected))


@pytest.mark.parametrize("pieces", STOPPED_STUDIES)
def test_the_pieces_of_a_stopped_study_change_nothing_in_its_result(empty, pieces):
    release, job, command = STOPPED_STUDIES[pieces]
    fresh = seams.tables_of(made_by(empty, command)[1])
    shutil.rmtree(empty.results)
    empty.restore_job(job, release)
    for name, table in seams.tables_of(made_by(empty, command)[1]).items():
        pd.testing.assert_frame_equal(table, fresh[name], atol=1e-3)


@pytest.mark.parametrize("number", commands.TABLES)
def test_a_table_has_the_published_and_the_stored_scores(stored, number):
    def in_order(rows):
        return sorted(rows, key=itemgetter("source", "model", "method", "benchmark", "metric"))

    expected = json.dumps(recorded(f"commands/table-{number}"))
    for was, now in RENAMED.items():
        expected = expected.replace(was, now)
    assert_matches(
        in_order(commands.unshipped_rows(stored, number)), in_order(json.loads(expected))
    )


@pytest.mark.parametrize("name", commands.TIMING)
def test_a_timing_has_the_same_keys(stored, name):
    assert_matches(keys_of(stored.json(commands.TIMING[name])), recorded(f"commands/{name}"))
