"""What a run's summary says of time boxes. A run that meets none imports nothing for them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from pylit.model.outcome import EXCLUDED
from pylit.model.project import TIMEBOX

if TYPE_CHECKING:
    from pylit.model.events import Record, RunEnded
    from pylit.model.protocols import Notes


def notices(run: RunEnded, notes: Notes) -> list[str]:
    """A line for each test of the run that is due or passes on every lane, and for each box that cannot be read."""
    boxed: dict[str, list[Record]] = {}
    for record in run.records:
        test = record.test
        if test.tier and os.access(test.file + TIMEBOX, os.F_OK):
            boxed.setdefault(test.file, []).append(record)
    tests = [records for records in boxed.values() if any(record.outcome.code != EXCLUDED for record in records)]
    if not tests:
        return []
    from pylit.tiers.reminders import reminders

    return reminders(run, tests, notes)
