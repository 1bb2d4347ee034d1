"""Writing a run's results to the history, and keeping it bounded."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pylit.history import database
from pylit.model.events import Event, Record, RunEnded, RunInfo, RunStarted, TestEnded, Waiting
from pylit.model.outcome import NOT_RUN
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes

MOST_RESULTS = 1_000_000
MOST_RUNS = 20_000
_FLUSH_SECONDS = 5.0  # a run that is killed loses only its last moments

_NEW_SERIES = "INSERT OR IGNORE INTO series (id, test, variant, lane, tier, suite, last_run) VALUES (?,?,?,?,?,?,0)"
_OWN_SERIES = """UPDATE series SET failed = ?4 OR (failed IS 1 AND last_run = ?2), last_run = ?2, seconds = ?3
    WHERE id = ?1"""
_FOREIGN_SERIES = "UPDATE series SET last_run = max(last_run, ?2) WHERE id = ?1"
_RESULT = "INSERT INTO results (series, run, repeat, code, content, start, seconds) VALUES (?,?,?,?,?,?,?)"


class Recorder:
    """The consumer that keeps results, each in the database of its suite."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._info: RunInfo | None = None
        self._pending: list[Record] = []
        self._unwritable: set[str] = set()
        self._flushed = time.monotonic()

    def __call__(self, event: Event) -> None:
        if isinstance(event, TestEnded):
            self._pending.append(event.record)
        elif isinstance(event, RunStarted):
            self._info = event.info
        elif isinstance(event, RunEnded) or (
            isinstance(event, Waiting) and time.monotonic() - self._flushed > _FLUSH_SECONDS
        ):
            self._flush()

    def _flush(self) -> None:
        pending, self._pending, self._flushed = self._pending, [], time.monotonic()
        if self._info is None or not self._info.executed:
            return
        groups: dict[str, list[Record]] = {}
        for record in filter(was_run, pending):
            groups.setdefault(record.test.suite.state_dir, []).append(record)
        for state_dir, records in groups.items():
            change = partial(_append, info=self._info, records=records, own=True)
            if state_dir and state_dir not in self._unwritable and not database.write(state_dir, self._notes, change):
                self._unwritable.add(state_dir)


def was_run(record: Record) -> bool:
    """Whether a result says anything of its test. One that `--unsupported` dictated does not."""
    return record.outcome.code not in NOT_RUN and not record.test.unsupported


def day_of(info: RunInfo) -> str:
    return info.day or time.strftime("%Y-%m-%d", time.localtime(info.start if info.start > 0 else 0))


def add_run(state_dir: str, run: RunEnded, notes: Notes) -> None:
    """Keeps the tiers' results from a run on another machine, unless they are kept already."""

    def change(db: Connection) -> None:
        known = {lane for (lane,) in db.execute("SELECT lane FROM runs WHERE name = ?", (printable(run.info.id),))}
        records = [r for r in run.records if r.test.tier and was_run(r) and printable(r.test.lane) not in known]
        _append(db, run.info, records, own=False)

    if run.info.executed:
        database.write(state_dir, notes, change)


def _append(db: Connection, info: RunInfo, records: Sequence[Record], own: bool) -> None:
    """Only this machine's `own` results say how long a test takes here, and whether it failed last time."""
    runs = {lane: _run_id(db, info, lane) for lane in {record.test.lane for record in records}}
    changes, results = [], []
    for test, outcome, repeat in records:
        series, run, code, seconds = database.series_id(test), runs[test.lane], outcome.code, outcome.elapsed
        changes.append((series, run, seconds, int(code.is_failure)) if own else (series, run))
        results.append((series, run, repeat, code.name, outcome.content, outcome.start or info.start, seconds))
    update = _OWN_SERIES if own else _FOREIGN_SERIES
    if db.executemany(update, changes).rowcount < len(changes):
        keys = (database.key(record.test) for record in records)
        db.executemany(_NEW_SERIES, [(row[0], *key) for row, key in zip(results, keys, strict=True)])
        db.executemany(update, changes)
    db.executemany(_RESULT, results)
    _prune(db)


def _run_id(db: Connection, info: RunInfo, lane: str) -> int:
    name = (printable(info.id), printable(lane))
    if row := db.execute("SELECT id FROM runs WHERE name = ? AND lane = ?", name).fetchone():
        return int(row[0])
    facts = (*name, printable(info.toolchains.get(lane, "")), day_of(info))
    return db.execute("INSERT INTO runs (name, lane, toolchain, day) VALUES (?,?,?,?)", facts).lastrowid or 0


def _prune(db: Connection) -> None:
    """Drops the oldest results and runs. It waits for a twentieth too many, so that few runs pay for it."""
    first, last, first_run, last_run = db.execute(
        """SELECT (SELECT min(id) FROM results), (SELECT max(id) FROM results),
                  (SELECT min(id) FROM runs), (SELECT max(id) FROM runs)"""
    ).fetchone()
    if first is None or (last - first < MOST_RESULTS * 1.05 and last_run - first_run < MOST_RUNS * 1.05):
        return
    db.execute("DELETE FROM results WHERE id <= ? OR run <= ?", (last - MOST_RESULTS, last_run - MOST_RUNS))
    db.execute("DELETE FROM runs WHERE id < (SELECT min(run) FROM results)")
    db.execute("DELETE FROM series WHERE last_run < (SELECT min(id) FROM runs)")
