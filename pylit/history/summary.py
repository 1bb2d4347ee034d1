"""Each test's past on each lane, in figures."""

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


class Past:
    """The results of one case of one test on one lane, wherever the test was at the time."""

    def __init__(self, test: str, case: str, lane: str, suite: str, keep: int) -> None:
        self.test = test
        self.case = case
        self.lane = lane
        self.suite = suite  # "" for a test in a tier
        self.counts: dict[str, int] = {}  # by result code
        self.seconds = 0.0  # in all
        self.flaky = False
        self.recent: deque[PastResult] = deque(maxlen=keep)
        self._decisive: PastResult | None = None  # the latest pass or failure
        self._turns = 0  # how often the verdict has changed while nothing else is known to have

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

    def tally(self, code: str, count: int, seconds: float) -> None:
        self.counts[code] = self.counts.get(code, 0) + count
        self.seconds += seconds
        self.flaky = self.flaky or code == FLAKYPASS.name

    def follow(self, past: PastResult) -> None:
        """Takes the next result, in the order in which they came."""
        self.recent.append(past)
        if past.code == PASS.name or past.code in _FAILURES:
            if self._decisive:
                self._compare(self._decisive, past)
            self._decisive = past

    def _compare(self, before: PastResult, after: PastResult) -> None:
        """A changed verdict is flaky at once if nothing else can have changed. Otherwise it has to keep changing."""
        if before.content != after.content or before.toolchain != after.toolchain:
            self._turns = 0
        elif (before.code == PASS.name) != (after.code == PASS.name):
            self._turns += 1
            unknowns = 0 if before.run == after.run else (not after.content) + (not after.toolchain)
            self.flaky = self.flaky or self._turns > unknowns


def pasts(state_dir: str, ids: Collection[str] | None, keep: int, notes: Notes) -> list[Past]:
    """The past of those tests, or of all, each with its `keep` latest results."""
    return database.read(state_dir, notes, lambda db: _read(db, ids, keep)) or []


def _read(db: Connection, ids: Collection[str] | None, keep: int) -> list[Past]:
    names = None if ids is None else set(map(printable, ids))
    found: dict[tuple[str, str, str, str], Past] = {}
    series = {}
    for number, test, case, lane, tier, suite in db.execute("SELECT id, test, variant, lane, tier, suite FROM series"):
        if names is None or test in names or test + case in names:
            key = (test, case, lane, suite)
            series[number] = found.get(key) or found.setdefault(key, Past(*key, keep)), tier
    totals = (
        f"SELECT series, code, count(*), sum(seconds) FROM results WHERE {past_results.among(series)} GROUP BY 1, 2"
    )
    for number, *tally in db.execute(totals):
        series[number][0].tally(*tally)
    # Only a test that has both passed and failed needs its results gone through, unless some are to be listed.
    followed = {n: (p.case, p.lane, tier) for n, (p, tier) in series.items() if keep or (p.passes and p.failures)}
    for number, past in past_results.rows(db, followed):
        series[number][0].follow(past)
    return [past for _, past in sorted(found.items()) if past.counts]
