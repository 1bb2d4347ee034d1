"""Finds out whether a finished run has anything to say about time boxes.

`session.py` calls `notices` after every run, so this module imports almost nothing. Only if one of the tests has a time
box does it load `reminders.py`, and only if one is switched off does it load `switching_on.py`. Those write the lines.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from pylit.model.outcome import EXCLUDED, XPASS
from pylit.model.project import TIMEBOX

if TYPE_CHECKING:
    from pylit.model.events import Record, RunEnded
    from pylit.model.protocols import Notes


def notices(run: RunEnded, notes: Notes, run_skipped: bool = False) -> list[str]:
    lines = _about_demoted_tests(run, notes)
    if run_skipped or any(test.switched_off or outcome.code == XPASS for test, outcome, _ in run.records):
        from pylit.tiers.switching_on import advice

        lines += advice(run, run_skipped)
    return lines


def _about_demoted_tests(run: RunEnded, notes: Notes) -> list[str]:
    """Returns a line for each test of the run that is due or passes on every lane, and for each unreadable box."""
    records_by_file: dict[str, list[Record]] = {}
    for record in run.records:
        test = record.test
        if test.tier and os.access(test.file + TIMEBOX, os.F_OK):
            records_by_file.setdefault(test.file, []).append(record)

    boxed_tests = [records for records in records_by_file.values() if _can_be_promoted(records)]
    if not boxed_tests:
        return []
    from pylit.tiers.reminders import reminders

    return reminders(run, boxed_tests, notes)


def _can_be_promoted(records: list[Record]) -> bool:
    """A test that is switched off has to be switched on first."""
    was_run = any(record.outcome.code != EXCLUDED for record in records)
    return was_run and not any(record.test.switched_off for record in records)
