"""Reads how each test's last run went. The session uses that to run failed tests and slow tests first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes
    from pylit.model.test import Test

LastRun = tuple[float, bool]  # its seconds, and whether it failed


def last_runs(tests: Sequence[Test], notes: Notes) -> list[LastRun | None]:
    """Returns each test's last run, or None for a test that has not run on this machine."""
    from pylit.history import database

    series = [database.series_id(test) for test in tests]
    # An older history has one series for all the tests inside a tiered file.
    older_series = {
        index: database.series_id(test._replace(base_id=test.file_id))
        for index, test in enumerate(tests)
        if test.tier and test.inside_file
    }
    query = partial(_look_up, series_ids=[*series, *older_series.values()])
    state_dirs = {test.suite.state_dir for test in tests}
    by_state_dir = {state_dir: database.read(state_dir, notes, query) or {} for state_dir in state_dirs}

    found = []
    for index, test in enumerate(tests):
        known = by_state_dir[test.suite.state_dir]
        found.append(known.get(series[index]) or known.get(older_series.get(index, series[index])))
    return found


def _look_up(db: Connection, series_ids: Sequence[int]) -> dict[int, LastRun]:
    """The table `series` has one row for each test on each lane; see `database.py`."""
    from pylit.history import database

    wanted = database.series_filter(series_ids, column="id")
    rows = db.execute(f"SELECT id, seconds, failed FROM series WHERE {wanted} AND seconds IS NOT NULL")
    return {series: (seconds, bool(failed)) for series, seconds, failed in rows}
