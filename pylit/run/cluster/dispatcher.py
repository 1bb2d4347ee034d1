"""Dealing tests to a cluster in batches, until each has exactly one result."""

import asyncio
import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from functools import partial

from pylit.model.outcome import UNRESOLVED, Outcome
from pylit.model.test import Test
from pylit.run.backend import Finished, Machines
from pylit.run.cluster.connection import Connection
from pylit.run.cluster.crew import Member
from pylit.run.cluster.messages import BATCH_SECONDS, Order, Report, Setting, Ticket, lane_key, settings_of

_LARGEST_BATCH = 500
_MOST_LOSSES = 3  # the last try has a worker to itself, so that a test is not blamed for its neighbour


class _Line:
    """The jobs that wait for one lane."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.jobs: deque[int] = deque()
        self.suspects: deque[int] = deque()  # on their last try
        self.batch_size = 1


class _Batch:
    def __init__(self, line: _Line, member: Member, jobs: list[int]) -> None:
        self.line = line
        self.member = member
        self.jobs = jobs  # those that it still answers for
        self.running: int | None = None


class Dispatcher:
    """A `Backend`."""

    backlog = 1 << 20

    def __init__(self, connection: Connection, tests: Sequence[Test], most: int) -> None:
        self._connection = connection
        self._crew = connection.crew
        self._tests = tests
        self._most = most
        # A lane that needs a resource has fewer places to go, so it chooses first.
        settings = sorted(settings_of(tests), key=lambda setting: not setting.lane.resources)
        self._lines = {setting.key: _Line(setting) for setting in settings}
        self._batches: dict[_Batch, asyncio.Task[None]] = {}
        self._losses: Counter[int] = Counter()
        self._finished: Finished = []

    @property
    def workers(self) -> int:
        return max(1, min(self._most, self._connection.threads))

    def submit(self, jobs: Sequence[int]) -> None:
        for job in jobs:
            self._lines[lane_key(self._tests[job])].jobs.append(job)

    def poll(self, seconds: float) -> Finished:
        self._connection.run(self._connection.until(self._deal, seconds))
        finished, self._finished = self._finished, []
        return finished

    def running(self) -> Sequence[int]:
        return [batch.running for batch in self._batches if batch.running is not None]

    def close(self) -> Finished:
        self._connection.run(self._wind_up())
        return self._finished

    async def _wind_up(self) -> None:
        self._losses.clear()  # a test that is stopped now has lost no worker
        await self._crew.end_tests()
        if self._batches:
            await asyncio.wait(self._batches.values(), timeout=BATCH_SECONDS)
        for task in self._batches.values():
            task.cancel()
        self._crew.dismiss()

    def _deal(self) -> bool:
        """Sends out what can start now, and says whether there are results to hand over."""
        if self._finished:
            return True
        for line in self._lines.values():
            if (line.jobs or line.suspects) and not self._crew.fault and self._connection.is_supplied(line.setting):
                self._deal_line(line)
        return False

    def _deal_line(self, line: _Line) -> None:
        needs = line.setting.lane.resources
        while len(self._batches) < self._most and (member := self._crew.vacancy(needs)):
            if line.suspects and not member.load:
                self._start(_Batch(line, member, [line.suspects.popleft()]), member.threads)
            elif line.jobs:
                self._start(_Batch(line, member, self._take(line)), 1)
            else:
                return

    def _take(self, line: _Line) -> list[int]:
        """The next batch. They shrink towards the end, so that the workers finish together."""
        size = min(line.batch_size, len(line.jobs) // (2 * self.workers))
        jobs = [line.jobs.popleft()]
        while len(jobs) < size and jobs[0] not in self._losses and line.jobs[0] not in self._losses:
            jobs.append(line.jobs.popleft())
        return jobs

    def _start(self, batch: _Batch, threads: int) -> None:
        batch.member.load += [batch.line.setting.lane.resources] * threads
        self._batches[batch] = self._crew.spawn(self._see_through(batch, threads))

    async def _see_through(self, batch: _Batch, threads: int) -> None:
        setting = batch.line.setting
        tickets = tuple((job, Ticket.of(self._tests[job])) for job in batch.jobs)
        order = Order(setting, self._connection.toolchains.get(setting.key, ""), tickets)
        try:
            report = await self._crew.send(batch.member, order, lambda report: self._take_in(batch, report))
        finally:
            del self._batches[batch]
            for _ in range(threads):
                batch.member.load.remove(setting.lane.resources)
        self._take_in(batch, report)
        for job in reversed(batch.jobs):
            self._try_again(job, batch.line, report.lost)

    def _take_in(self, batch: _Batch, report: Report) -> None:
        """Accepts the results that are new, and takes back the tests that the batch will not start."""
        held = set(batch.jobs)
        results = {job: outcome for job, outcome in report.finished if job in held}
        self._finished += [(job, self._placed(outcome, batch.member)) for job, outcome in results.items()]
        batch.jobs = [job for job in batch.jobs if job not in results]
        if results:
            seconds = sum(outcome.elapsed for outcome in results.values()) / len(results)
            batch.line.batch_size = min(_LARGEST_BATCH, int(0.7 * BATCH_SECONDS / (seconds + 0.001)))
        if report.running is not None or not report.lost:  # otherwise nobody knows how far it got
            batch.line.jobs.extendleft(job for job in reversed(batch.jobs) if job != report.running)
            batch.jobs = [job for job in batch.jobs if job == report.running]
            batch.running = batch.jobs[0] if batch.jobs else None

    def _try_again(self, job: int, line: _Line, why: str) -> None:
        self._losses[job] += 1
        if self._losses[job] < _MOST_LOSSES:
            (line.suspects if self._losses[job] == _MOST_LOSSES - 1 else line.jobs).appendleft(job)
            return
        message = (
            f"A worker was lost on each of {_MOST_LOSSES} tries of this test. The last time, {why}.\n"
            "  Run the test alone. It may be signalling other processes, or using up the machine's memory."
        )
        self._finished.append((job, Outcome(UNRESOLVED, message=message, start=time.time())))

    def _placed(self, outcome: Outcome, member: Member) -> Outcome:
        """A failure says where it happened, as the machine may be the cause."""
        if self._connection.is_local or not outcome.code.is_failure:
            return outcome
        return outcome._replace(message=f"{outcome.message}\nIt ran on the worker at {member.address}.".lstrip())


def machines(connection: Connection) -> Machines:
    return Machines(partial(Dispatcher, connection), connection.threads, sys.maxsize)
