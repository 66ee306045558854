"""A job's saved state: its pieces, and whether it outlasts a stop."""

import random

import numpy as np
import pandas as pd
import pytest

from tomviz.storage import cache_dir
from tomviz.store.jobs import CancelledError, HopelessError, Job
from tomviz.store.progress import Progress

JOB = Job("toy", {"size": 3})
TABLE = pd.DataFrame({"share": np.linspace(0, 1, 50)})


def pieces():
    return [path for path in (cache_dir() / "jobs").rglob("*") if path.is_file()]


def test_a_piece_with_a_changed_byte_is_computed_again():
    computed, draws = [], random.Random(0)

    def compute():
        computed.append(1)
        return TABLE

    for round_ in range(1, 31):
        assert JOB.piece("key", compute).equals(TABLE)
        assert JOB.piece("key", compute).equals(TABLE)
        assert len(computed) == round_
        (path,) = pieces()
        content = bytearray(path.read_bytes())
        content[draws.randrange(len(content))] ^= 1
        path.write_bytes(content)


def test_a_checkpoint_replaces_the_last_and_a_changed_one_is_not_used():
    JOB.save("checkpoint", {"step": np.array([1])})
    path = JOB.save("checkpoint", {"step": np.array([2])})
    assert (pieces(), JOB.saved("checkpoint")["step"]) == ([path], 2)
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    assert JOB.saved("checkpoint") is None


def test_a_job_cancelled_before_its_first_step_can_be_resumed():
    with pytest.raises(CancelledError), JOB.running() as report:
        JOB.cancel()
        report(Progress("Loading the model"))
    assert Job.unfinished() == [JOB]
    with JOB.running() as report:
        report(Progress("Loading the model"))
    assert Job.unfinished() == []


def test_a_job_that_can_never_finish_leaves_nothing_to_resume():
    with pytest.raises(HopelessError), JOB.running() as report:
        report(Progress("Reading", 0.5))
        raise HopelessError
    assert Job.unfinished() == []
