"""Feeding tests to a back end until each has a result or the run is cut short."""

import signal
import time
from collections.abc import Sequence

from pylit.model.errors import PylitError
from pylit.model.events import Consumer, Record, TestEnded, TestSlow, Waiting
from pylit.model.options import Pace
from pylit.model.outcome import FAIL, FLAKYPASS, PASS, SKIPPED, TIMEOUT, Attempt, Outcome
from pylit.model.test import Test
from pylit.run.backend import Backend, Finished, OpenBackend
from pylit.run.interrupts import Interrupts
from pylit.run.queue import Limits, Queue

_TICK = 0.1


class Scheduler:
    """One run. Every test gets exactly one record for each repeat: SKIPPED, if it has no result at the end."""

    def __init__(self, tests: Sequence[Test], pace: Pace, emit: Consumer, interrupts: Interrupts) -> None:
        self._pace = pace
        self._emit = emit
        self._interrupts = interrupts
        rounds = [(test, repeat) for repeat in range(pace.repeat) for test in tests]
        self._jobs = sorted(rounds, key=lambda job: not job[0].blocking) if pace.repeat > 1 else rounds
        self._results: list[Outcome | None] = [None] * len(self._jobs)
        self._failures = 0
        self._deadline = time.monotonic() + pace.max_time if pace.max_time else None
        self._announce_at: dict[int, tuple[float, float]] = {}  # by running job: when it began, and its next notice
        self.cut_short = ""
        self.fault: PylitError | None = None  # what broke the back end, once there were results to report

    def run(self, open_backend: OpenBackend, workers: int) -> list[Record]:
        self._drive(range(len(self._jobs)), open_backend, workers)
        if self._pace.rerun_failures:
            failed = [n for n, outcome in enumerate(self._results) if outcome and outcome.code in (FAIL, TIMEOUT)]
            self._drive(failed, open_backend, 1)
        unrun = Outcome(SKIPPED, message=f"not run: {self._reason_to_stop()}")
        if None in self._results or self._interrupts.received:
            self.cut_short = self._reason_to_stop()
        records = (
            Record(test, outcome or unrun, n) for (test, n), outcome in zip(self._jobs, self._results, strict=True)
        )
        return [part for record in records for part in _parts(record)]

    def _drive(self, jobs: Sequence[int], open_backend: OpenBackend, workers: int) -> None:
        if not jobs or self._reason_to_stop():
            return
        tests = [self._jobs[job][0] for job in jobs]
        queue = Queue([self._limits(test) for test in tests])
        backend = open_backend(tests, workers)
        # A job that is queued ahead would hold its group's place, or start after the last failure allowed.
        lockstep = queue.limited or self._pace.max_failures is not None
        self._announce_at.clear()
        left, out = len(jobs), 0
        try:
            while left and not self._reason_to_stop():
                window = backend.workers if lockstep else max(backend.workers, backend.backlog)
                if batch := queue.take(window - out):
                    backend.submit(batch)
                finished = backend.poll(self._patience())
                for index, _ in finished:
                    queue.done(index)
                left, out = left - len(finished), out + len(batch) - len(finished)
                self._accept(finished, jobs)
                self._watch(backend, tests)
        except PylitError as error:
            if not any(self._results):
                raise
            self.fault = error
        finally:
            late = backend.close()
        self._accept(late, jobs)

    def _limits(self, test: Test) -> Limits:
        """The repeats of a test share a `%t`, so a second worker would only wait for the lock."""
        return (*test.limits, (test.temp_base, 1)) if self._pace.repeat > 1 else test.limits

    def _patience(self) -> float:
        return min(_TICK, max(0.0, self._deadline - time.monotonic())) if self._deadline else _TICK

    def _accept(self, finished: Finished, jobs: Sequence[int]) -> None:
        for index, outcome in finished:
            if self._failures == self._pace.max_failures:
                return
            job = jobs[index]
            (test, repeat), earlier = self._jobs[job], self._results[job]
            if earlier:
                outcome = _after_rerun(earlier, outcome)
            elif outcome.code.is_failure and test.blocking:
                self._failures += 1
            self._results[job] = outcome
            self._emit(TestEnded(Record(test, outcome, repeat), earlier is not None))

    def _watch(self, backend: Backend, tests: Sequence[Test]) -> None:
        """Announces each test that has become slow, and again whenever its time doubles."""
        now, running = time.monotonic(), backend.running()
        self._announce_at = {job: self._announce_at.get(job, (now, self._pace.slow_after)) for job in running}
        for job, (began, seconds) in self._announce_at.items():
            if seconds and now - began >= seconds:
                self._announce_at[job] = began, seconds * 2
                self._emit(TestSlow(tests[job], seconds))
        self._emit(Waiting(tuple(tests[job] for job in running)))

    def _reason_to_stop(self) -> str:
        if self._interrupts.received:
            return f"interrupted by {signal.Signals(self._interrupts.received).name}"
        if self.fault:
            return self.fault.cause
        if self._failures == self._pace.max_failures:
            return f"reached the maximum number of test failures (--max-failures {self._failures})"
        if self._deadline and time.monotonic() >= self._deadline:
            return f"reached the time limit (--max-time {self._pace.max_time:g})"
        return ""


def _after_rerun(first: Outcome, second: Outcome) -> Outcome:
    """Only a pass changes the verdict, and then to a flaky one."""
    attempts = (first.attempts or (Attempt(first.code, message=first.message),)) + second.attempts
    if second.code in (PASS, FLAKYPASS):
        return second._replace(code=FLAKYPASS, attempts=attempts)
    return second._replace(attempts=attempts) if second.code.is_failure else first


def _parts(record: Record) -> list[Record]:
    """The tests that stand in for a GoogleTest shard. A failure that none of them shows keeps the shard's record."""
    test, outcome, repeat = record
    if not outcome.attempts or not outcome.attempts[-1].parts:
        return [record]
    prefix = test.path.removesuffix(test.base_id)
    parts = [
        Record(test._replace(path=path, base_id=path.removeprefix(prefix), leaf=leaf), part, repeat)
        for path, leaf, part in outcome.attempts[-1].parts
    ]
    shown = not outcome.code.is_failure or any(part.outcome.code.is_failure for part in parts)
    return parts if shown else [*parts, record]
