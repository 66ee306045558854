"""A command's output, where it can't be written."""

import subprocess
import sys
from pathlib import Path

import pytest

FULL_DISK = Path("/dev/full")


@pytest.mark.skipif(not FULL_DISK.exists(), reason="This system has no device that is always full")
@pytest.mark.parametrize("stories", [1, 128], ids=["within a buffer", "past it"])
def test_a_full_disk_gets_one_message(stories):
    command = [sys.executable, "-m", "tomviz", "rewrite", "builtin", f"--limit={stories}"]
    with FULL_DISK.open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "Can't write the output: No space left on device.\n",
    )
