"""Every released command takes the same flags, and prints the same JSON."""

import pytest

from tests.released import commands
from tests.released.matching import (
    TRAINED_TOLERANCE,
    assert_matches,
    contents_of,
    tensors_of,
    without_digests,
    without_wording,
)
from tests.released.workspace import FIXTURES, pieces_written, recorded

MADE, FLAGS, JOBS = recorded("made"), recorded("flags"), recorded("jobs")
# A stopped job's result is computed as it resumes, and the tour would take as long as all the rest.
COMPUTED = [name for name in commands.MAKING if name not in {*JOBS, "tour"}]


def assert_makes(space, name):
    """The command stores one more result, which is the recorded one but for its id."""
    before, printed = space.result_ids(), space.json(commands.MAKING[name])
    (made,) = space.result_ids() - before
    found = [printed, contents_of(space.results / made)]
    bundle = FIXTURES / "cache" / "results" / MADE[name]
    expected = [recorded(f"results/{MADE[name]}"), contents_of(bundle)]
    assert_matches(without_digests(found), without_digests(expected))
    assert_matches(tensors_of(space.results / made), tensors_of(bundle), name, TRAINED_TOLERANCE)


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags_defaults_and_choices(command):
    found = commands.flag_table()[command]
    for name, was in FLAGS[command].items():
        found[name]["case_sensitive"] |= was["case_sensitive"]  # a flag may come to take any case
        found[name]["required"] |= was["required"]  # or to be optional
    assert_matches(found, FLAGS[command], command)
    assert [name for name in found.keys() - FLAGS[command] if found[name]["required"]] == []


@pytest.mark.parametrize("name", commands.READING)
def test_a_command_prints_what_it_did_from_the_stored_parts(stored, name):
    both = stored.json(commands.READING[name]), recorded(f"commands/{name}")
    assert_matches(*map(without_wording, both) if name.startswith("chat") else both)


@pytest.mark.parametrize("name", COMPUTED)
def test_a_result_is_computed_as_it_was(empty, name):
    empty.restore(without=MADE[name])
    assert_makes(empty, name)


@pytest.mark.parametrize("name", JOBS)
def test_a_stopped_job_resumes_from_its_pieces(empty, name):
    empty.restore(without=MADE[name])
    empty.restore_job(JOBS[name]["job"])
    with pieces_written() as written:
        assert_makes(empty, name)
    assert len(written) == JOBS[name]["pieces_left"]
    assert list(empty.cache.glob("jobs/*/request.json")) == []


@pytest.mark.parametrize("number", commands.TABLES)
def test_a_table_has_the_published_and_the_stored_scores(stored, number):
    assert_matches(commands.unshipped_rows(stored, number), recorded(f"commands/table-{number}"))


@pytest.mark.parametrize("name", commands.TIMING)
def test_a_timing_has_the_same_keys(stored, name):
    found = commands.keys_of(stored.json(commands.TIMING[name]))
    assert_matches(found, recorded(f"commands/{name}"))
