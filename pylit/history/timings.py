"""Reads how each test's last run went. The session uses that to run failed tests and slow tests first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes
    from pylit.model.test import Test

# The table `series` has one row for each test on each lane; see `database.py`.
_SELECT_LAST_RUN = "SELECT seconds, failed FROM series WHERE id = ? AND seconds IS NOT NULL"


def last_runs(tests: Sequence[Test], notes: Notes) -> list[tuple[float, bool] | None]:
    """Returns each test's seconds and whether it failed, or None for a test that has not run on this machine."""
    from pylit.history import database

    found: list[tuple[float, bool] | None] = [None] * len(tests)

    def look_up(db: Connection, state_dir: str) -> None:
        cursor = db.cursor()
        for index, test in enumerate(tests):
            if test.suite.state_dir != state_dir:
                continue
            row = cursor.execute(_SELECT_LAST_RUN, (database.series_id(test),)).fetchone()
            if not row and test.tier and test.inside_file:
                whole_file = test._replace(base_id=test.file_id)
                row = cursor.execute(_SELECT_LAST_RUN, (database.series_id(whole_file),)).fetchone()
            if row:
                seconds, failed = row
                found[index] = (seconds, bool(failed))

    for state_dir in {test.suite.state_dir for test in tests}:
        database.read(state_dir, notes, partial(look_up, state_dir=state_dir))
    return found
