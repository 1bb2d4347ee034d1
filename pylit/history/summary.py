"""Sums up each test's history on each lane for `pylit history`: its counts, time, flakiness and numbers."""

from __future__ import annotations

import os
from collections import Counter, defaultdict, deque
from collections.abc import Collection
from typing import TYPE_CHECKING

from pylit.history import database, past_results
from pylit.history.numbers import NumberHistory, read_periods
from pylit.history.past_results import PastResult
from pylit.model.outcome import CODES, FLAKYPASS, PASS
from pylit.model.setup import Setup, changed_parts
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes

_FAILURES = frozenset(code.name for code in CODES if code.is_failure)


class TestHistory:
    """A summary of the results of one case of one test on one lane, across all the tiers that it has been in."""

    def __init__(self, test: str, case: str, lane: str, suite: str, keep: int) -> None:
        self.test = test
        self.case = case
        self.lane = lane
        self.suite = suite  # "" for a test in a tier
        self.counts: dict[str, int] = {}  # by result code
        self.seconds = 0.0  # the sum over all results
        self.flaky = False
        self.recent: deque[PastResult] = deque(maxlen=keep)
        self.numbers: defaultdict[str, NumberHistory] = defaultdict(NumberHistory)  # by `Measure.name`
        self._latest: PastResult | None = None  # the latest pass or failure
        self._latest_setup: Setup = ()  # the one in which that was judged
        # For each setup: its latest pass or failure, and how often the verdict has changed since the test or the
        # toolchain last did.
        self._last_verdicts: dict[Setup, PastResult] = {}
        self._flips: Counter[Setup] = Counter()

    @property
    def id(self) -> str:
        return self.test + self.case

    @property
    def runs(self) -> int:
        return sum(self.counts.values())

    @property
    def passes(self) -> int:
        return self.counts.get(PASS.name, 0)

    @property
    def failures(self) -> int:
        return sum(count for code, count in self.counts.items() if code in _FAILURES)

    @property
    def mean_seconds(self) -> float:
        return self.seconds / self.runs

    def add_totals(self, code: str, count: int, seconds: float) -> None:
        self.counts[code] = self.counts.get(code, 0) + count
        self.seconds += seconds
        self.flaky = self.flaky or code == FLAKYPASS.name

    def add_result(self, result: PastResult) -> None:
        """Takes the next result, oldest first, to list it and to look for flakiness. `add_totals` does the counting."""
        self.recent.append(result)
        if result.code == PASS.name or result.code in _FAILURES:
            setup = self._setup_to_judge_in(result)
            if setup in self._last_verdicts:
                self._check_for_flip(setup, self._last_verdicts[setup], result)
            self._last_verdicts[setup] = result
            self._latest, self._latest_setup = result, setup

    def _setup_to_judge_in(self, result: PastResult) -> Setup:
        """A file that changes between the repeats of one run was written by the test, and so excuses nothing."""
        before = self._latest
        if before is None or before.run != result.run or before.repeat == result.repeat:
            return result.setup
        only_files_differ = set(changed_parts(before.setup, result.setup)) <= {"files"}
        return self._latest_setup if only_files_differ else result.setup

    def _check_for_flip(self, setup: Setup, before: PastResult, after: PastResult) -> None:
        """Marks the test as flaky once its verdict in one setup has changed more often than anything can explain.

        If the content or the toolchain was not recorded, it may have changed unseen, so each excuses one flip:

            same content and toolchain    PASS FAIL         flaky
            toolchain not recorded        PASS FAIL         not flaky: the compiler may have changed
            toolchain not recorded        PASS FAIL PASS    flaky
        """
        if before.content != after.content or before.toolchain != after.toolchain:
            self._flips[setup] = 0
            return
        if (before.code == PASS.name) == (after.code == PASS.name):
            return
        self._flips[setup] += 1
        same_run = before.run == after.run  # nothing changes within a run
        excused = 0 if same_run else [after.content, after.toolchain].count("")
        if self._flips[setup] > excused:
            self.flaky = True


def keys_of(test: str, case: str) -> set[str]:
    """Returns the ids by which a test can be asked for. One that ends in a slash stands for all the tests under it.

    For `unit/./Tests/0/2` they are `unit/Tests/0/2`, `unit/Tests/0/`, `unit/Tests/` and `unit/`.
    """
    plain = os.path.normpath(test)
    prefixes = (plain[: index + 1] for index, character in enumerate(plain) if character == "/")
    return {test, test + case, plain, plain + case, *prefixes}


def read_histories(state_dir: str, ids: Collection[str] | None, keep: int, notes: Notes) -> list[TestHistory]:
    """Returns the summaries of the tests with those `keys_of`, or of all. Each lists its `keep` latest results."""
    return database.read(state_dir, notes, lambda db: _read(db, ids, keep)) or []


def _read(db: Connection, ids: Collection[str] | None, keep: int) -> list[TestHistory]:
    names = None if ids is None else set(map(printable, ids))

    # A test has one series for each tier that it has been in, and they share one summary.
    summaries: dict[tuple[str, str, str, str], TestHistory] = {}
    summary_of: dict[int, TestHistory] = {}
    tier_of: dict[int, str] = {}
    all_series = db.execute("SELECT id, test, variant, lane, tier, suite FROM series")
    for series_id, test, case, lane, tier, suite in all_series:
        if names is None or not names.isdisjoint(keys_of(test, case)):
            key = (test, case, lane, suite)
            if key not in summaries:
                summaries[key] = TestHistory(test, case, lane, suite, keep)
            summary_of[series_id] = summaries[key]
            tier_of[series_id] = tier

    wanted = database.series_filter(summary_of)
    totals = db.execute(f"SELECT series, code, count(*), sum(seconds) FROM results WHERE {wanted} GROUP BY 1, 2")
    for series_id, code, count, seconds in totals:
        summary_of[series_id].add_totals(code, count, seconds)

    # Reading single results is slow. It is needed only to list them, or for a test that has both passed and failed.
    to_read = {
        series_id: (past.case, past.lane, tier_of[series_id])
        for series_id, past in summary_of.items()
        if keep or (past.passes and past.failures)
    }
    for series_id, result in past_results.read_results(db, to_read):
        summary_of[series_id].add_result(result)
    for past, period in read_periods(db, summary_of):
        past.numbers[period.measure.name].add(period)
    return [past for _, past in sorted(summaries.items()) if past.counts]
