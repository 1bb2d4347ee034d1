"""A quick share of the seeds of `random_moves.py`."""

import sys

from tests.support import REPO, run, tool


def test_no_move_refusal_or_kill_loses_a_byte_or_an_entry_of_the_index():
    tool("git", "git")
    done = run([sys.executable, "-m", "tests.tiers.random_moves", 1, 25], REPO)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(result in done.stdout for result in ("moved", "refused", "killed and undone"))
