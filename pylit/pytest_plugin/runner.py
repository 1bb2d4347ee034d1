"""Runs tests one at a time, as pytest asks for them, through the same scheduler as the `pylit` command.

Each lane of each suite is a run of its own, which starts at its first item. So a lane that `-k` leaves out need not
work on this machine, and a lane that cannot run here fails only its own items.
"""

import os
import warnings
from collections import defaultdict
from collections.abc import Sequence

from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import PASS, SELF_SKIPPED, Outcome
from pylit.model.test import Test
from pylit.run.scheduler import Scheduler
from pylit.session import Session, rerun_flags
from pylit.system.locks import Locks

_LaneKey = tuple[str, str]  # a suite's state directory, and the lane's name


class Runner:
    def __init__(self, session: Session, tests: Sequence[Test]) -> None:
        self.flags = rerun_flags(session.request)
        self._session = session
        self._tests = tests
        self._lane_tests: dict[_LaneKey, list[Test]] = defaultdict(list)
        self._jobs: list[int] = []  # each test's place among those of its lane
        for test in tests:
            lane_tests = self._lane_tests[_lane_key(test)]
            self._jobs.append(len(lane_tests))
            lane_tests.append(test)
        self._schedulers: dict[_LaneKey, Scheduler] = {}
        self._lane_errors: dict[_LaneKey, PylitError] = {}
        self._group_locks: dict[str, Locks] = defaultdict(Locks)
        self._ended: list[RunEnded] = []

    def run(self, index: int) -> Record:
        """Runs the test at that place in the list. Raises `PylitError` if its lane cannot run here."""
        test = self._tests[index]
        scheduler = self._scheduler(_lane_key(test))
        locks = self._lock_groups(test)
        try:
            with warnings.catch_warnings():
                # xdist's workers have a thread for messages, and nothing of it is used after the fork.
                warnings.filterwarnings("ignore", r".*use of fork\(\)", DeprecationWarning)
                record = scheduler.run_one(self._jobs[index])
        finally:
            for lock in locks:
                lock.release()
        return record._replace(outcome=_as_one_item(record.outcome))

    def close(self) -> None:
        self._ended += [scheduler.finish() for scheduler in self._schedulers.values()]
        self._schedulers.clear()

    def notices(self) -> list[str]:
        """Returns the lines about time boxes, once the runs are closed. They judge a test on all its lanes at once."""
        if not self._ended:
            return []
        toolchains = {lane: toolchain for run in self._ended for lane, toolchain in run.info.toolchains.items()}
        records = tuple(record for run in self._ended for record in run.records)
        first = self._ended[0]
        return self._session.timebox_notices(
            first._replace(info=first.info._replace(toolchains=toolchains), records=records)
        )

    def _scheduler(self, key: _LaneKey) -> Scheduler:
        if key not in self._schedulers and key not in self._lane_errors:
            try:
                self._schedulers[key] = self._session.start_run(self._lane_tests[key])
            except PylitError as error:
                self._lane_errors[key] = error
        if key in self._lane_errors:
            raise self._lane_errors[key].with_traceback(None)
        return self._schedulers[key]

    def _lock_groups(self, test: Test) -> list[Locks]:
        """Keeps the limits of a test's groups across xdist's workers. A group of N has N locks, dealt out in turn."""
        worker = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
        if not worker.isdecimal():
            return []
        locks = []
        for group, limit in sorted(test.limits):
            if group != test.format.build_directory(test):  # pylit's worker locks that one
                lock = self._group_locks[group]
                lock.take_name(test.suite.state_dir, f"group {group} {int(worker) % max(limit, 1)}")
                locks.append(lock)
        return locks


def _lane_key(test: Test) -> _LaneKey:
    return test.suite.state_dir, test.lane


def _as_one_item(outcome: Outcome) -> Outcome:
    """A GoogleTest program is one item, and it has not passed if every case in it skipped itself."""
    parts = outcome.attempts[-1].parts if outcome.code == PASS and outcome.attempts else ()
    if parts and all(part.outcome.code == SELF_SKIPPED for part in parts):
        return outcome._replace(code=SELF_SKIPPED)
    return outcome
