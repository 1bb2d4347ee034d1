"""How each test's last run went, for the order of the next."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pylit.history import database

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes
    from pylit.model.test import Test

_LAST = "SELECT seconds, failed FROM series WHERE id = ? AND seconds IS NOT NULL"


def last_runs(tests: Sequence[Test], notes: Notes) -> list[tuple[float, bool] | None]:
    """For each test, the seconds that it took and whether it failed; None for one that has not run here."""
    found: list[tuple[float, bool] | None] = [None] * len(tests)

    def look_up(db: Connection, state_dir: str) -> None:
        cursor = db.cursor()
        for place, test in enumerate(tests):
            if test.suite.state_dir == state_dir and (
                row := cursor.execute(_LAST, (database.series_id(test),)).fetchone()
            ):
                found[place] = (row[0], bool(row[1]))

    for state_dir in {test.suite.state_dir for test in tests}:
        database.read(state_dir, notes, partial(look_up, state_dir=state_dir))
    return found
