"""The scheduler: feeds tests to a back end until each has an outcome, and makes the events that every report reads.

Every way to run tests goes through it. The command gives it all its tests at once, on this machine or on a cluster, and
the pytest plug-in gives it one at a time. A job is one repeat of one test.
"""

import signal
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.events import (
    Consumer,
    Event,
    Judge,
    Record,
    RunEnded,
    RunInfo,
    RunStarted,
    TestEnded,
    TestSlow,
    Waiting,
)
from pylit.model.options import Pace
from pylit.model.outcome import FAIL, FLAKYPASS, PASS, SKIPPED, TIMEOUT, Attempt, Outcome
from pylit.model.test import Limits, Part, Test
from pylit.run.backend import Backend, Finished, Machines
from pylit.run.interrupts import Interrupts
from pylit.run.queue import Queue

_TICK = 0.1  # seconds between looks at the signals and the clock


class _Job(NamedTuple):
    test: Test
    repeat: int


class _SlowTimer(NamedTuple):
    began: float
    announce_after: float  # seconds; 0 is never


class Scheduler:
    """One run. Call `start`, then `run_all` or else `run_one` for each test that is wanted, and last `finish`."""

    def __init__(
        self,
        tests: Sequence[Test],
        machines: Machines,
        info: RunInfo,
        pace: Pace,
        consumers: Sequence[Consumer],
        interrupts: Interrupts,
        judge: Judge | None = None,
    ) -> None:
        """`judge` sees each failure before any report does, and may excuse it, as a baseline does."""
        self._judge = judge
        self.info = info
        self.error: PylitError | None = None  # what broke the back end, once there were outcomes to report
        self._machines = machines
        self._pace = pace
        self._consumers = consumers
        self._interrupts = interrupts
        self._jobs = [_Job(test, repeat) for repeat in range(pace.repeat) for test in tests]
        if pace.repeat > 1:  # every repeat of the tests that block comes before the others
            self._jobs.sort(key=lambda job: not job.test.blocking)
        self._outcomes: dict[int, Outcome | None] = {}  # for each job that was asked for
        self._excluded: Sequence[Record] = ()
        self._backend: Backend | None = None
        self._failures = 0
        self._began = time.monotonic()
        self._deadline = self._began + pace.max_time if pace.max_time else None
        self._slow_timers: dict[int, _SlowTimer] = {}  # for each job that is running

    def start(self, excluded: Sequence[Record] = ()) -> None:
        """`excluded` are the tests that were found but left out. They are counted, and are in the run's records."""
        self._excluded = excluded
        selected = len(self._jobs)
        workers = min(self._pace.workers or self._machines.workers, selected)
        self._emit(RunStarted(self.info, selected, selected + len(excluded), workers))

    def run_all(self) -> None:
        jobs = range(len(self._jobs))
        self._outcomes = dict.fromkeys(jobs)
        self._run(jobs, self._pace.workers or self._machines.most)
        self._close_backend()
        if self._pace.rerun_failures:
            failed = [job for job, outcome in self._outcomes.items() if outcome and outcome.code in (FAIL, TIMEOUT)]
            self._run(failed, workers=1)

    def run_one(self, job: int) -> Record:
        """Runs the test at that place in the list, on a worker that is kept for the next."""
        self._outcomes[job] = None
        self._run([job], workers=1)
        if self.error:
            raise self.error
        return self._record(job)

    def finish(self, complete: Callable[[RunEnded], RunEnded] | None = None) -> RunEnded:
        """Ends the workers, and reports the run. Each job that was asked for has one record: SKIPPED, if it never ran.

        `complete` adds what the reports need and the scheduler cannot know, such as the notices.
        """
        self._close_backend()
        is_cut_short = None in self._outcomes.values() or self._interrupts.received
        records = [self._judged(part) for job in self._outcomes for part in _reported_as(self._record(job))]
        run = RunEnded(
            info=self.info,
            records=(*records, *self._excluded),
            elapsed=time.monotonic() - self._began,
            cut_short=self._reason_to_stop() if is_cut_short else "",
            signal=self._interrupts.received,
        )
        if complete:
            run = complete(run)
        self._emit(run)
        return run._replace(signal=self._interrupts.received)  # `_emit` may just have noted a SIGPIPE

    def _record(self, job: int) -> Record:
        test, repeat = self._jobs[job]
        outcome = self._outcomes[job] or Outcome(
            SKIPPED, message=f"not run: {self._reason_to_stop()}", reason="cut short"
        )
        return Record(test, outcome, repeat)

    def _judged(self, record: Record) -> Record:
        test, outcome, _ = record
        if not outcome.code.is_failure:
            return record
        if not outcome.cause:  # no worker has seen it: it was lost, or this test ran inside another
            from pylit.causes import cause_of

            record = record._replace(outcome=outcome._replace(cause=cause_of(test, outcome)))
        return self._judge(record, self.info) if self._judge else record

    def _run(self, jobs: Sequence[int], workers: int) -> None:
        if not jobs or self._reason_to_stop():
            return
        if self._backend is None:
            self._backend = self._machines.open([job.test for job in self._jobs], min(workers, len(jobs)))
        try:
            self._feed(self._backend, jobs)
        except PylitError as error:
            has_outcomes = any(self._outcomes.values())
            self._close_backend()
            if not has_outcomes:
                raise
            self.error = error
        except BaseException:  # such as Ctrl-C under pytest: the tests must not run on
            self._close_backend()
            raise

    def _feed(self, backend: Backend, jobs: Sequence[int]) -> None:
        queue = Queue({job: self._limits(self._jobs[job].test) for job in jobs})
        # Usually the back end is given more jobs than it has workers. But a job that waits there counts as running, so
        # it would keep others of its group from starting. And it could start after --max-failures has been reached.
        may_queue_ahead = not queue.has_limits and self._pace.max_failures is None
        unfinished = len(jobs)
        submitted = 0  # how many the back end holds now
        self._slow_timers.clear()
        while unfinished and not self._reason_to_stop():
            room = max(backend.workers, backend.backlog) if may_queue_ahead else backend.workers
            if batch := queue.take(room - submitted):
                backend.submit(batch)
            none_has_finished = unfinished == len(jobs)
            if none_has_finished and batch:  # the consumers can use the wait, as the history does to import sqlite3
                self._emit(Waiting(()))
            finished = backend.poll(self._seconds_to_wait())
            for job, _ in finished:
                queue.done(job)
            unfinished -= len(finished)
            submitted += len(batch) - len(finished)
            self._accept(finished)
            self._announce_running(backend.running())

    def _close_backend(self) -> None:
        backend, self._backend = self._backend, None
        if backend:
            self._accept(backend.close())

    def _limits(self, test: Test) -> Limits:
        """Puts the repeats of a test in a group of one. They share a `%t`, so a second would only wait for the lock."""
        return (*test.limits, (test.temp_base, 1)) if self._pace.repeat > 1 else test.limits

    def _seconds_to_wait(self) -> float:
        if self._deadline is None:
            return _TICK
        return min(_TICK, max(0.0, self._deadline - time.monotonic()))

    def _accept(self, finished: Finished) -> None:
        for job, outcome in finished:
            if self._failures == self._pace.max_failures:
                return
            test, repeat = self._jobs[job]
            earlier = self._outcomes[job]
            if earlier:
                outcome = _after_rerun(earlier, outcome)
            record = self._judged(Record(test, outcome, repeat))
            if not earlier and outcome.code.is_failure and record.test.blocking:
                self._failures += 1
            self._outcomes[job] = outcome
            self._emit(TestEnded(record, rerun=earlier is not None))

    def _announce_running(self, running: Sequence[int]) -> None:
        """A test is announced when it has become slow, and again whenever its time doubles."""
        now = time.monotonic()
        new_timer = _SlowTimer(now, self._pace.slow_after)
        self._slow_timers = {job: self._slow_timers.get(job, new_timer) for job in running}
        for job, timer in self._slow_timers.items():
            seconds = timer.announce_after
            if seconds and now - timer.began >= seconds:
                self._slow_timers[job] = _SlowTimer(timer.began, seconds * 2)
                self._emit(TestSlow(self._jobs[job].test, seconds))
        self._emit(Waiting(tuple(self._jobs[job].test for job in running)))

    def _emit(self, event: Event) -> None:
        for consumer in self._consumers:
            try:
                consumer(event)
            except BrokenPipeError:  # as under `pylit smoke/ | head`: the run stops, and the other reports are written
                self._interrupts.note(signal.SIGPIPE)

    def _reason_to_stop(self) -> str:
        if self._interrupts.received:
            return f"interrupted by {signal.Signals(self._interrupts.received).name}"
        if self.error:
            return self.error.cause
        if self._failures == self._pace.max_failures:
            return f"reached the maximum number of test failures (--max-failures {self._failures})"
        if self._deadline and time.monotonic() >= self._deadline:
            return f"reached the time limit (--max-time {self._pace.max_time:g})"
        return ""


def _after_rerun(first: Outcome, second: Outcome) -> Outcome:
    """Joins a failure with its rerun. A pass makes the test flaky, and a skip does not take the failure away."""
    first_attempts = first.attempts or (Attempt(first.code, message=first.message),)
    attempts = first_attempts + second.attempts
    if second.code in (PASS, FLAKYPASS):
        return second._replace(code=FLAKYPASS, attempts=attempts)
    return second._replace(attempts=attempts) if second.code.is_failure else first


def _reported_as(record: Record) -> list[Record]:
    """Returns the record, or those of the tests that ran inside it, such as the cases of a GoogleTest shard.

    If the shard failed and none of its cases shows that, the shard's own record stays beside theirs.
    """
    test, outcome, repeat = record
    if not outcome.attempts or not outcome.attempts[-1].parts:
        return [record]
    chosen = {part.path: part for part in test.parts}
    parts = [
        Record(test.as_part(chosen.get(path, Part(path, leaf))), part_outcome, repeat)
        for path, leaf, part_outcome in outcome.attempts[-1].parts
    ]
    hides_failure = outcome.code.is_failure and not any(part.outcome.code.is_failure for part in parts)
    return [*parts, record] if hides_failure else parts
