"""Stores the measures of each result, and reads back how each number has moved, for `pylit history`.

A test's numbers seldom change, so each list of measures is stored once, under its hash, and results point to it.
"""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from pylit.history import database
from pylit.model.measure import Measure

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")
_FIRST_VERSION = 3  # of the schema that has measures
_MOST_STORED = 200  # measures of one result, which take about 25 KB


class Period(NamedTuple):
    """Results in a row that had the same toolchain, value and bound."""

    day: str  # of the first of them
    toolchain: str
    measure: Measure


class NumberHistory:
    """One number of one test on one lane."""

    def __init__(self) -> None:
        self.periods: list[Period] = []  # oldest first

    def add(self, period: Period) -> None:
        if not self.periods or _what_counts(self.periods[-1]) != _what_counts(period):
            self.periods.append(period)

    @property
    def latest(self) -> Measure:
        return self.periods[-1].measure

    @property
    def last_move(self) -> tuple[Period, Period] | None:
        """The periods before and after the latest change of the value."""
        for index in reversed(range(1, len(self.periods))):
            before, after = self.periods[index - 1 : index + 1]
            if before.measure.value != after.measure.value:
                return before, after
        return None


def _what_counts(period: Period) -> tuple[str, int, str]:
    return period.toolchain, period.measure.value, period.measure.bound


def store(db: Connection, measures: Sequence[Measure]) -> int:
    """Returns the id of the list, which is stored if it is new. Of a long list, only the tightest are kept."""
    if len(measures) > _MOST_STORED:
        measures = heapq.nsmallest(_MOST_STORED, measures, key=lambda measure: measure.slack)
    text = json.dumps([measure._asdict() for measure in measures], separators=(",", ":"))
    list_id = database.hashed_id(text)
    db.execute("INSERT OR IGNORE INTO measures VALUES (?,?)", (list_id, text))
    return list_id


def read_periods(db: Connection, test_of_series: Mapping[int, T]) -> Iterator[tuple[T, Period]]:
    """Yields each number that a test measured, oldest first. A test has a series for each tier that it has been in."""
    if database.version_of(db) < _FIRST_VERSION or not db.execute("SELECT 1 FROM measures").fetchone():
        return
    query = f"""SELECT series, measures, toolchain, day FROM results JOIN runs ON runs.id = run
        WHERE measures IS NOT NULL AND {database.series_filter(test_of_series)} ORDER BY start, results.id"""
    previous: dict[T, tuple[int, str]] = {}
    for series_id, list_id, toolchain, day in db.execute(query):
        test = test_of_series[series_id]
        if previous.get(test) != (list_id, toolchain):  # most results only repeat the one before
            previous[test] = list_id, toolchain
            for measure in _read_list(db, list_id):
                yield test, Period(day, toolchain, measure)


def _read_list(db: Connection, list_id: int) -> list[Measure]:
    row = db.execute("SELECT list FROM measures WHERE id = ?", (list_id,)).fetchone()
    is_intact = row is not None and database.hashed_id(str(row[0])) == list_id
    return [Measure.from_json(values) for values in json.loads(row[0])] if is_intact else []
