"""Sums up each test's history on each lane for `pylit history`: its counts, its mean time, and whether it is flaky."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING

from pylit.history import database, past_results
from pylit.history.past_results import PastResult
from pylit.model.outcome import CODES, FLAKYPASS, PASS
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
        self._last_verdict: PastResult | None = None  # the latest pass or failure
        self._flips = 0  # changes between passing and failing since the test or the toolchain last changed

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
            if self._last_verdict:
                self._check_for_flip(self._last_verdict, result)
            self._last_verdict = result

    def _check_for_flip(self, before: PastResult, after: PastResult) -> None:
        """Marks the test as flaky once its verdict has changed more often than anything else can explain.

        If the content or the toolchain was not recorded, it may have changed unseen, so each excuses one flip:

            same content and toolchain    PASS FAIL         flaky
            toolchain not recorded        PASS FAIL         not flaky: the compiler may have changed
            toolchain not recorded        PASS FAIL PASS    flaky
        """
        if before.content != after.content or before.toolchain != after.toolchain:
            self._flips = 0
            return
        if (before.code == PASS.name) == (after.code == PASS.name):
            return
        self._flips += 1
        same_run = before.run == after.run  # nothing changes within a run
        excused = 0 if same_run else [after.content, after.toolchain].count("")
        if self._flips > excused:
            self.flaky = True


def read_histories(state_dir: str, ids: Collection[str] | None, keep: int, notes: Notes) -> list[TestHistory]:
    """Returns the summaries of those tests, or of all tests if `ids` is None. Each lists its `keep` latest results."""
    return database.read(state_dir, notes, lambda db: _read(db, ids, keep)) or []


def _read(db: Connection, ids: Collection[str] | None, keep: int) -> list[TestHistory]:
    names = None if ids is None else set(map(printable, ids))

    # A test has one series for each tier that it has been in, and they share one summary.
    summaries: dict[tuple[str, str, str, str], TestHistory] = {}
    summary_of: dict[int, TestHistory] = {}
    tier_of: dict[int, str] = {}
    all_series = db.execute("SELECT id, test, variant, lane, tier, suite FROM series")
    for series_id, test, case, lane, tier, suite in all_series:
        if names is None or test in names or test + case in names:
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
    return [past for _, past in sorted(summaries.items()) if past.counts]
