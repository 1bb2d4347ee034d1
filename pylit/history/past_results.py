"""Gives the results of tests as `PastResult`s, either from the history or from a run that has just ended.

`pylit.tiers` weighs them as evidence for promoting a test, and `novelty.py` asks whether a failure is new. `summary.py`
uses `read_results` for `pylit history`.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from pylit.history import database
from pylit.history.recorder import day_of, was_run
from pylit.model.setup import Setup, unknown_setup
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.events import Record, RunEnded, RunInfo
    from pylit.model.protocols import Notes
    from pylit.model.test import Test


class PastResult(NamedTuple):
    """One result of one case of a test, on one lane. These sort by their start time."""

    start: float
    run: str  # the run's id
    repeat: int
    case: str
    lane: str
    code: str  # such as "PASS"
    content: str  # a digest of the test's files at the time, or "" if that is not known
    toolchain: str  # what the lane's `version` printed, or "" if it has none
    day: str  # ISO 8601
    seconds: float = 0.0
    tier: str = ""
    setup: Setup = ()
    cause: str = ""  # the id of a failure's cause, if that was recorded
    commit: str = ""  # git's, if that was recorded


PastResults = dict[str, list[PastResult]]  # by test id, without its case, as `printable` spells it
SeriesLabels = Mapping[int, tuple[str, str, str]]  # for each series id: the case, the lane and the tier


def stored(state_dir: str, ids: Iterable[str], notes: Notes, most: int | None = None) -> PastResults:
    """Returns the stored results of those tests, from every tier that they have been in.

    With `most`, it returns only that many of the latest results for each case, lane and tier.
    """
    names = {printable(name) for name in ids}
    if not names:
        return {}
    found = database.read(state_dir, notes, lambda db: _read_tests(db, names, most))
    return found or {}


def latest(tests: Sequence[Test], notes: Notes, most: int, but_for_run: str) -> list[list[PastResult]]:
    """Returns for each test the latest results of its case on its lane, oldest first. It need not be in a tier.

    The run with the id `but_for_run` is still going on, and what it has stored so far is left out.
    """
    found: list[list[PastResult]] = [[] for _ in tests]

    def read(db: Connection, state_dir: str) -> None:
        labels = {}
        readers: dict[int, list[list[PastResult]]] = {}  # a test that is in two tiers at once has two
        query = "SELECT id, tier FROM series WHERE test = ? AND variant = ? AND lane = ? AND suite = ?"
        for test, results in zip(tests, found, strict=True):
            if test.suite.state_dir == state_dir:
                name, case, lane, _, suite = database.series_key(test)
                for series_id, tier in db.execute(query, (name, case, lane, suite)):
                    labels[series_id] = (case, lane, tier)
                    readers.setdefault(series_id, []).append(results)
        for series_id, result in read_results(db, labels, most, but_for_run):
            for results in readers[series_id]:
                results.append(result)

    for state_dir in {test.suite.state_dir for test in tests}:
        database.read(state_dir, notes, partial(read, state_dir=state_dir))
    return [sorted(results) for results in found]


def of_run(run: RunEnded) -> PastResults:
    """Returns the results of a run's tiered tests, just as the history would give them back."""
    found: PastResults = {}
    for record in filter(was_run, run.records if run.info.executed else ()):
        if record.test.tier:
            result = of_record(record, run.info)._replace(case=printable(record.test.name_in_file))
            found.setdefault(printable(record.test.file_id), []).append(result)
    return found


def of_record(record: Record, info: RunInfo) -> PastResult:
    test, outcome, repeat = record
    _, case, lane, tier, _ = database.series_key(test)
    return PastResult(
        start=outcome.start or info.start,
        run=printable(info.id),
        repeat=repeat,
        case=case,
        lane=lane,
        code=outcome.code.name,
        content=outcome.content,
        toolchain=printable(info.toolchains.get(test.lane, "")),
        day=day_of(info),
        seconds=outcome.elapsed,
        tier=tier,
        setup=outcome.setup,
        cause=outcome.cause.id if outcome.cause else "",
        commit=info.commit,
    )


def read_results(
    db: Connection, series: SeriesLabels, most: int | None = None, but_for_run: str | None = None
) -> Iterator[tuple[int, PastResult]]:
    """Yields the results of those series, each with its series id. A series' results come oldest first."""
    if not series:
        return
    version = database.version_of(db)
    setup_column = "setup" if version >= 2 else "NULL"
    cause_column, commit_column = ("cause", "git_commit") if version >= 3 else ("NULL", "NULL")
    all_runs = db.execute(f"SELECT id, name, toolchain, day, {commit_column} FROM runs")
    runs = {run_id: details for run_id, *details in all_runs}
    query = f"""SELECT series, run, repeat, code, content, start, seconds, {setup_column}, {cause_column}
        FROM results WHERE {database.series_filter(series)} AND run NOT IN (SELECT id FROM runs WHERE name = ?)"""
    rows: Iterable[Any] = db.execute(f"{query} ORDER BY id DESC" if most else query, (but_for_run,))
    if most:
        rows = _latest_rows(rows, series, most)
    setup_with_id = cache(partial(_read_setup, db))
    for series_id, run_id, repeat, code, content, start, seconds, setup_id, cause in rows:
        if run_id in runs:
            case, lane, tier = series[series_id]
            run, toolchain, day, commit = runs[run_id]
            basics = (start, run, repeat, case, lane, code, content, toolchain, day, seconds, tier)
            yield series_id, PastResult(*basics, setup_with_id(setup_id), cause or "", commit or "")


def _read_setup(db: Connection, setup_id: int | None) -> Setup:
    if setup_id is None:
        return ()
    row = db.execute("SELECT parts FROM setups WHERE id = ?", (setup_id,)).fetchone()
    is_intact = row is not None and database.hashed_id(str(row[0])) == setup_id
    return tuple(json.loads(row[0]).items()) if is_intact else unknown_setup()


def _latest_rows(newest_first: Iterable[Any], series_ids: Collection[int], most: int) -> Iterable[Any]:
    """Returns the last `most` rows of each series, oldest first. It stops reading once every series has enough."""
    rows_of: dict[int, list[Any]] = {series_id: [] for series_id in series_ids}
    still_wanted = most * len(rows_of)
    for row in newest_first:
        rows = rows_of[row[0]]  # the first column is the series id
        if len(rows) < most:
            rows.append(row)
            still_wanted -= 1
            if still_wanted == 0:
                break
    return (row for rows in rows_of.values() for row in reversed(rows))


def _read_tests(db: Connection, names: Collection[str], most: int | None) -> PastResults:
    labels = {}
    test_of_series = {}
    # A shard, such as `MathTests/0/4`, counts as a case of its file. `0` is the character after `/`.
    query = """SELECT id, test, variant, lane, tier FROM series
        WHERE (test = ?1 OR (test > ?1 || '/' AND test < ?1 || '0')) AND tier != ''"""
    for name in names:
        for series_id, test_id, case, lane, tier in db.execute(query, (name,)):
            labels[series_id] = (test_id.removeprefix(name) + case, lane, tier)
            test_of_series[series_id] = name
    found: PastResults = {name: [] for name in names}
    for series_id, result in read_results(db, labels, most):
        found[test_of_series[series_id]].append(result)
    return found
