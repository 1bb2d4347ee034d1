"""Taking in result files from other machines, as evidence."""

from __future__ import annotations

import time
from datetime import date

from pylit.history.recorder import add_run, day_of
from pylit.model.events import RunEnded
from pylit.model.project import Project
from pylit.model.protocols import Notes
from pylit.report import result_file
from pylit.tiers import policy


def read(path: str) -> RunEnded:
    """A run from a machine whose clock is ahead is set back to now, so that no later failure seems older than it."""
    run = result_file.read(path)
    ahead = max([run.info.start, *(record.outcome.start for record in run.records)]) - time.time()
    if ahead <= 0:
        return run
    records = (r._replace(outcome=r.outcome._replace(start=max(r.outcome.start - ahead, 0))) for r in run.records)
    return run._replace(info=run.info._replace(start=run.info.start - ahead), records=tuple(records))


def admit(path: str, run: RunEnded, project: Project, today: date, notes: Notes, keep: bool) -> None:
    """Says so if a file is no evidence, and keeps its results for later commands."""
    if not run.info.executed:
        notes.warning(f"{path} is from a run with --no-execute, and proves nothing")
    elif day_of(run.info) < policy.oldest_day(today, project.timebox):
        notes.warning(f"{path} is from {day_of(run.info)}: passes count for {project.timebox.evidence_age} days")
    if keep:
        add_run(project.state_dir, run, notes)
