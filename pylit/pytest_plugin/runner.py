"""Running tests one at a time, as pytest asks for them, on a worker that lasts for the whole session."""

import os
import warnings
from collections.abc import Sequence

from pylit.history.recorder import Recorder
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo, RunStarted, TestEnded, Waiting
from pylit.model.outcome import PASS, SELF_SKIPPED, Outcome
from pylit.model.test import Test
from pylit.run.pool import Pool
from pylit.session import Session
from pylit.system.locks import Locks
from pylit.tiers.notices import notices

_TICK = 0.5


class Runner:
    def __init__(self, session: Session, tests: Sequence[Test]) -> None:
        self._session = session
        self._tests = tests
        self._pool: Pool | None = None
        self._lanes: dict[tuple[str, str], tuple[RunInfo, Recorder] | PylitError] = {}  # by suite and lane
        self._groups: dict[str, Locks] = {}
        self._records: list[Record] = []
        self._info = self._run_info(())
        self.flags = self._info.flags

    def run(self, job: int) -> Record:
        """Raises `PylitError` if the test's lane cannot run here."""
        test = self._tests[job]
        recorder = self._recorder(test)
        held = self._take_places(test)
        try:
            record = Record(test, _as_a_whole(self._result(job)))
        except BaseException:  # Ctrl-C, or another plug-in's time limit: the test must not run on
            self._stop_worker()
            raise
        finally:
            for lock in held:
                lock.release()
        recorder(TestEnded(record))
        recorder(Waiting(()))
        self._records.append(record)
        return record

    def close(self) -> None:
        self._stop_worker()
        for info, recorder in self._started():
            recorder(RunEnded(info, (), 0.0))

    def notices(self) -> list[str]:
        toolchains = {lane: toolchain for info, _ in self._started() for lane, toolchain in info.toolchains.items()}
        run = RunEnded(self._info._replace(toolchains=toolchains), tuple(self._records), 0.0)
        return notices(run, self._session.notes)

    def _run_info(self, tests: Sequence[Test]) -> RunInfo:
        session = self._session
        return session.run_info(tests, session.request.options, None, session.toolchain)

    def _started(self) -> list[tuple[RunInfo, Recorder]]:
        return [lane for lane in self._lanes.values() if not isinstance(lane, PylitError)]

    def _recorder(self, test: Test) -> Recorder:
        """A lane's `version` is run at its first test, so a lane that -k leaves out need not work here."""
        key = test.suite.state_dir, test.lane
        if key not in self._lanes:
            try:
                info, recorder = self._run_info([test]), Recorder(self._session.notes)
                recorder(RunStarted(info, 0, 0, 1))
                self._lanes[key] = info, recorder
            except PylitError as error:
                self._lanes[key] = error
        lane = self._lanes[key]
        if isinstance(lane, PylitError):
            raise PylitError(*lane.args)
        return lane[1]

    def _take_places(self, test: Test) -> list[Locks]:
        """Keeps the limits of a test's groups across xdist's workers, each of which has one of a group's N places."""
        worker = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
        held = []
        for group, limit in sorted(test.limits) if worker.isdecimal() else ():
            if group != test.file:  # the worker itself locks a directory that is built in place
                held.append(self._groups.setdefault(group, Locks()))
                held[-1].take_name(test.suite.state_dir, f"group {group} {int(worker) % max(limit, 1)}")
        return held

    def _result(self, job: int) -> Outcome:
        self._pool = self._pool or Pool(self._tests, 1, self._session.request.options)
        with warnings.catch_warnings():
            # xdist's workers have a thread for messages, and nothing of it is used after the fork.
            warnings.filterwarnings("ignore", r".*use of fork\(\)", DeprecationWarning)
            self._pool.submit([job])
        while not (finished := self._pool.poll(_TICK)):
            continue
        return finished[0][1]

    def _stop_worker(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


def _as_a_whole(outcome: Outcome) -> Outcome:
    """A GoogleTest program has not passed if every case in it skipped itself."""
    parts = outcome.attempts[-1].parts if outcome.code == PASS and outcome.attempts else ()
    return (
        outcome._replace(code=SELF_SKIPPED) if parts and all(p.code == SELF_SKIPPED for _, _, p in parts) else outcome
    )
