"""Writes results to the history, and deletes the oldest so that it stays small.

The session adds a `Recorder` to the consumers of a run's events. `add_run` stores a run that was read from a result
file, such as one from CI. `database` is imported late, so that a run's first test starts sooner.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from pylit.model.events import Event, Record, RunEnded, RunInfo, RunStarted, TestEnded, Waiting
from pylit.model.outcome import NOT_RUN
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.measure import Measure
    from pylit.model.protocols import Notes
    from pylit.model.setup import Setup

MAX_RESULTS = 1_000_000
MAX_RUNS = 20_000
_PRUNE_AT = 1.05  # pruning waits until a limit is exceeded by this factor, so that few runs pay for it
_FLUSH_SECONDS = 5.0  # so a run that is killed loses only its last few seconds
_FLUSH_RESULTS = 500  # so a quick run writes most of its results while its workers are still busy

_INSERT_SERIES = "INSERT OR IGNORE INTO series (id, test, variant, lane, tier, suite, last_run) VALUES (?,?,?,?,?,?,0)"
_INSERT_RESULT = """INSERT INTO results (series, run, repeat, code, content, start, seconds, setup, measures, cause)
    VALUES (?,?,?,?,?,?,?,?,?,?)"""
# The parameters are the series, the run, the seconds and whether the test failed. A test that is repeated within one
# run counts as failed if any repeat failed.
_UPDATE_LOCAL_SERIES = """UPDATE series SET failed = ?4 OR (failed IS 1 AND last_run = ?2), last_run = ?2, seconds = ?3
    WHERE id = ?1"""
_UPDATE_IMPORTED_SERIES = "UPDATE series SET last_run = max(last_run, ?2) WHERE id = ?1"


class Recorder:
    """Consumes a run's events, and writes each result to the history of its suite, many in one transaction."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._info: RunInfo | None = None
        self._pending: list[Record] = []
        self._unwritable: set[str] = set()  # state directories that have had their warning, and are not tried again
        self._last_flush = time.monotonic()

    def __call__(self, event: Event) -> None:
        if isinstance(event, TestEnded):
            self._pending.append(event.record)
        elif isinstance(event, RunStarted):
            self._info = event.info
        elif isinstance(event, Waiting):
            import_module("pylit.history.database")  # it takes some milliseconds, which are free while a test runs
            if len(self._pending) >= _FLUSH_RESULTS or time.monotonic() - self._last_flush > _FLUSH_SECONDS:
                self._flush()
        elif isinstance(event, RunEnded):
            self._flush()

    def _flush(self) -> None:
        pending, self._pending = self._pending, []
        self._last_flush = time.monotonic()
        if self._info is None or not self._info.executed:
            return
        by_state_dir: dict[str, list[Record]] = {}
        for record in filter(was_run, pending):
            by_state_dir.setdefault(record.test.suite.state_dir, []).append(record)
        for state_dir, records in by_state_dir.items():
            if state_dir and state_dir not in self._unwritable:
                self._write(state_dir, self._info, records)

    def _write(self, state_dir: str, info: RunInfo, records: Sequence[Record]) -> None:
        from pylit.history import database

        change = partial(_append, info=info, records=records, local=True)
        if not database.write(state_dir, self._notes, change):
            self._unwritable.add(state_dir)


def was_run(record: Record) -> bool:
    """Whether a result tells anything about its test. A skipped test's does not, nor one forced by `--unsupported`."""
    return record.outcome.code not in NOT_RUN and not record.test.unsupported


def day_of(info: RunInfo) -> str:
    """Returns the day of a run, as in 2027-03-19."""
    if info.day:
        return info.day
    start = info.start if info.start > 0 else 0
    return time.strftime("%Y-%m-%d", time.localtime(start))


def add_run(state_dir: str, run: RunEnded, notes: Notes) -> None:
    """Stores the results of the tiered tests in a run from another machine. A result is never stored twice."""
    from pylit.history import database

    def change(db: Connection) -> None:
        rows = db.execute("SELECT lane FROM runs WHERE name = ?", (printable(run.info.id),))
        stored_lanes = {lane for (lane,) in rows}
        records = [
            record
            for record in run.records
            if record.test.tier and was_run(record) and printable(record.test.lane) not in stored_lanes
        ]
        _append(db, run.info, _not_yet_stored(db, records), local=False)

    if run.info.executed:
        database.write(state_dir, notes, change)


def _not_yet_stored(db: Connection, records: Sequence[Record]) -> list[Record]:
    """Leaves out the results that came before in another file, such as one that was merged into this one.

    Neither a merge nor a wrong clock changes the time that a result took, so that is what identifies it.
    """
    from pylit.history import database

    series_ids = [database.series_id(record.test) for record in records]
    query = f"SELECT series, repeat, code, seconds FROM results WHERE {database.series_filter(set(series_ids))}"
    stored = set(db.execute(query))
    new = []
    for series, record in zip(series_ids, records, strict=True):
        row = (series, record.repeat, record.outcome.code.name, record.outcome.elapsed)
        if row not in stored or not record.outcome.elapsed:
            new.append(record)
        stored.add(row)
    return new


def _append(db: Connection, info: RunInfo, records: Sequence[Record], local: bool) -> None:
    """Adds results of one run. Only `local` ones, from this machine, set the times and verdicts that order a run."""
    from pylit.history import database

    lanes = {record.test.lane for record in records}
    run_ids = {lane: _find_or_add_run(db, info, lane) for lane in lanes}
    setup_ids = _add_setups(db, {record.outcome.setup for record in records if record.outcome.setup})
    series_updates: list[tuple[float, ...]] = []
    results = []
    for test, outcome, repeat in records:
        series = database.series_id(test)
        run = run_ids[test.lane]
        if local:
            series_updates.append((series, run, outcome.elapsed, int(outcome.code.is_failure)))
        else:
            series_updates.append((series, run))
        start = outcome.start or info.start
        setup = setup_ids.get(outcome.setup)
        measures = _add_measures(db, outcome.measures) if outcome.measures else None
        code = outcome.code.name
        cause = outcome.cause.id if outcome.cause else None
        results.append((series, run, repeat, code, outcome.content, start, outcome.elapsed, setup, measures, cause))

    # Most runs have no new test, so the series are updated first, and inserted only if some turn out to be missing.
    update = _UPDATE_LOCAL_SERIES if local else _UPDATE_IMPORTED_SERIES
    updated = db.executemany(update, series_updates).rowcount
    if updated < len(series_updates):
        series_ids = (row[0] for row in results)
        keys = (database.series_key(record.test) for record in records)
        db.executemany(_INSERT_SERIES, [(series, *key) for series, key in zip(series_ids, keys, strict=True)])
        db.executemany(update, series_updates)
    db.executemany(_INSERT_RESULT, results)
    _prune(db)


def _add_setups(db: Connection, setups: set[Setup]) -> dict[Setup, int]:
    """Stores those of the setups that are new, and returns the id of each."""
    if not setups:
        return {}
    import json

    from pylit.history import database

    texts = {setup: json.dumps(dict(setup)) for setup in setups}
    ids = {setup: database.hashed_id(text) for setup, text in texts.items()}
    db.executemany("INSERT OR IGNORE INTO setups VALUES (?,?)", [(ids[setup], texts[setup]) for setup in setups])
    return ids


def _add_measures(db: Connection, measures: Sequence[Measure]) -> int:
    from pylit.history import numbers

    return numbers.store(db, measures)


def _find_or_add_run(db: Connection, info: RunInfo, lane: str) -> int:
    """Returns the id of the row in `runs` for this run and lane."""
    key = (printable(info.id), printable(lane))
    row = db.execute("SELECT id FROM runs WHERE name = ? AND lane = ?", key).fetchone()
    if row:
        return int(row[0])
    toolchain = printable(info.toolchains.get(lane, ""))
    values = (*key, toolchain, day_of(info), info.commit)
    cursor = db.execute("INSERT INTO runs (name, lane, toolchain, day, git_commit) VALUES (?,?,?,?,?)", values)
    return cursor.lastrowid or 0


def _prune(db: Connection) -> None:
    """Deletes the oldest results and runs if there are too many, and then whatever no result points to."""
    first_result, last_result, first_run, last_run = db.execute(
        """SELECT (SELECT min(id) FROM results), (SELECT max(id) FROM results),
                  (SELECT min(id) FROM runs), (SELECT max(id) FROM runs)"""
    ).fetchone()
    if first_result is None:
        return
    too_many_results = last_result - first_result >= MAX_RESULTS * _PRUNE_AT
    too_many_runs = last_run - first_run >= MAX_RUNS * _PRUNE_AT
    if too_many_results or too_many_runs:
        db.execute("DELETE FROM results WHERE id <= ? OR run <= ?", (last_result - MAX_RESULTS, last_run - MAX_RUNS))
        db.execute("DELETE FROM runs WHERE id < (SELECT min(run) FROM results)")
        db.execute("DELETE FROM series WHERE last_run < (SELECT min(id) FROM runs)")
        db.execute("DELETE FROM setups WHERE id NOT IN (SELECT setup FROM results WHERE setup IS NOT NULL)")
        db.execute("DELETE FROM measures WHERE id NOT IN (SELECT measures FROM results WHERE measures IS NOT NULL)")
