"""Reads how each test's last run went. The session uses that to run failed tests and slow tests first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes
    from pylit.model.test import Test

Timing = tuple[float, bool]  # the seconds of a test's last run, and whether it failed


def last_runs(tests: Sequence[Test], notes: Notes) -> list[Timing | None]:
    """Returns each test's timing, or None for a test that has not run on this machine."""
    from pylit.history import database

    found: list[Timing | None] = [None] * len(tests)
    for state_dir in {test.suite.state_dir for test in tests}:
        here = {index: test for index, test in enumerate(tests) if test.suite.state_dir == state_dir}
        series = {index: database.series_id(test) for index, test in here.items()}
        # An older history has one series for all the tests inside a tiered file.
        older_series = {
            index: database.series_id(test._replace(base_id=test.file_id))
            for index, test in here.items()
            if test.tier and test.inside_file
        }
        query = partial(_look_up, series_ids=[*series.values(), *older_series.values()])
        known = database.read(state_dir, notes, query) or {}
        for index, series_id in (*older_series.items(), *series.items()):  # a test's own series comes last, and wins
            if series_id in known:
                found[index] = known[series_id]
    return found


def _look_up(db: Connection, series_ids: Sequence[int]) -> dict[int, Timing]:
    """The table `series` has one row for each test on each lane; see `database.py`."""
    from pylit.history import database

    wanted = database.series_filter(series_ids, column="id")
    rows = db.execute(f"SELECT id, seconds, failed FROM series WHERE {wanted} AND seconds IS NOT NULL")
    return {series: (seconds, bool(failed)) for series, seconds, failed in rows}
