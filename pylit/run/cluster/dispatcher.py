"""Sends a run's tests to the cluster in batches, until each has exactly one result.

The run's scheduler submits jobs (indexes into the list of tests) and polls for results, as it does with a local pool.
Jobs wait in one queue for each lane. A Dask task costs more than a quick test does, so they leave in batches, which
are sized to take a little under `BATCH_SECONDS`.

When a worker is lost, the tests that it may have been running are tried again. A test that loses its worker three
times is UNRESOLVED. Its last try has a worker to itself, so that it is not blamed for what another test did.
"""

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
from pylit.run.cluster.messages import (
    BATCH_SECONDS,
    BatchReport,
    BatchRequest,
    ProjectLane,
    TestKey,
    lane_key,
    lanes_of,
)
from pylit.run.cluster.workers import RemoteWorker
from pylit.run.flat_outcome import rebuild

_MAX_BATCH_SIZE = 500
_TARGET_BATCH_SECONDS = 0.7 * BATCH_SECONDS  # leaves a margin, so that most batches run all their tests
_OVERHEAD_PER_TEST = 0.001  # seconds
_MAX_TRIES = 3


class _LaneQueue:
    """The jobs that wait to run under one lane."""

    def __init__(self, project_lane: ProjectLane) -> None:
        self.project_lane = project_lane
        self.needs = project_lane.lane.resources
        self.jobs: deque[int] = deque()
        self.last_tries: deque[int] = deque()  # jobs that must each have a worker to themselves
        self.batch_size = 1  # follows the times of the lane's latest tests


class _SentBatch:
    """A batch that a worker has been given, and has not finished."""

    def __init__(self, queue: _LaneQueue, worker: RemoteWorker, jobs: list[int]) -> None:
        self.queue = queue
        self.worker = worker
        self.jobs = jobs  # the jobs that have no result yet, and have not gone back to the queue
        self.running: int | None = None  # is known only once the worker has reported a slow test


class Dispatcher:
    """The `Backend` that runs tests on a cluster."""

    backlog = 1 << 20  # it takes all the jobs at once, to make batches of them

    def __init__(self, connection: Connection, tests: Sequence[Test], most: int) -> None:
        self._connection = connection
        self._workers = connection.workers
        self._tests = tests
        self._max_batches = most  # each batch runs one test at a time, so this is the limit that -j sets
        # A lane that needs a resource can use fewer workers, so it chooses first.
        lanes = sorted(lanes_of(tests), key=lambda project_lane: not project_lane.lane.resources)
        self._queues = {lane.key: _LaneQueue(lane) for lane in lanes}
        self._batches: dict[_SentBatch, asyncio.Task[None]] = {}
        self._losses: Counter[int] = Counter()  # for each job, how many times its worker was lost
        self._finished: Finished = []

    @property
    def workers(self) -> int:
        return max(1, min(self._max_batches, self._connection.threads))

    def submit(self, jobs: Sequence[int]) -> None:
        for job in jobs:
            self._queues[lane_key(self._tests[job])].jobs.append(job)

    def poll(self, seconds: float) -> Finished:
        self._connection.run(self._connection.until(self._dispatch, seconds))
        finished, self._finished = self._finished, []
        return finished

    def running(self) -> Sequence[int]:
        return [batch.running for batch in self._batches if batch.running is not None]

    def close(self) -> Finished:
        self._connection.run(self._stop())
        return self._finished

    async def _stop(self) -> None:
        """Ends the running tests, and collects the results that the batches already have."""
        self._losses.clear()  # stopping a test looks like a lost worker, and must not use up its last try
        await self._workers.end_tests()
        if self._batches:
            await asyncio.wait(self._batches.values(), timeout=BATCH_SECONDS)
        for task in self._batches.values():
            task.cancel()
        self._workers.drop_all()

    def _dispatch(self) -> bool:
        """Returns True if there are results to hand over. Otherwise it starts every batch that can start now."""
        if self._finished:
            return True  # first, because a result may make the scheduler stop the run
        if self._workers.error:
            return False
        for queue in self._queues.values():
            has_work = bool(queue.jobs or queue.last_tries)
            if has_work and self._connection.has_worker_for(queue.project_lane):
                self._dispatch_from(queue)
        return False

    def _dispatch_from(self, queue: _LaneQueue) -> None:
        while len(self._batches) < self._max_batches:
            worker = self._workers.find_free(queue.needs)
            if worker is None:
                return
            if queue.last_tries and not worker.in_use:
                job = queue.last_tries.popleft()
                self._start(_SentBatch(queue, worker, [job]), threads=worker.threads)
            elif queue.jobs:
                self._start(_SentBatch(queue, worker, self._take_jobs(queue)), threads=1)
            else:
                return

    def _take_jobs(self, queue: _LaneQueue) -> list[int]:
        """Takes the jobs for the next batch. A job that has lost a worker before gets a batch of its own."""
        # Batches shrink towards the end of the run, so that the workers finish together.
        size = min(queue.batch_size, len(queue.jobs) // (2 * self.workers))
        jobs = [queue.jobs.popleft()]
        if jobs[0] in self._losses:
            return jobs
        while len(jobs) < size and queue.jobs[0] not in self._losses:
            jobs.append(queue.jobs.popleft())
        return jobs

    def _start(self, batch: _SentBatch, threads: int) -> None:
        """Reserves that many of the worker's threads, and runs the batch in the background."""
        batch.worker.in_use += [batch.queue.needs] * threads
        self._batches[batch] = self._workers.spawn(self._run_batch(batch, threads))

    async def _run_batch(self, batch: _SentBatch, threads: int) -> None:
        project_lane = batch.queue.project_lane
        toolchain = self._connection.toolchains.get(project_lane.key, "")
        tests = tuple((job, TestKey.of(self._tests[job])) for job in batch.jobs)
        request = BatchRequest(project_lane, toolchain, tests)
        try:
            report = await self._workers.send(batch.worker, request, partial(self._apply_report, batch))
        finally:
            del self._batches[batch]
            for _ in range(threads):
                batch.worker.in_use.remove(batch.queue.needs)
        self._apply_report(batch, report)
        for job in reversed(batch.jobs):  # any job that is left was lost with its worker
            self._retry_or_give_up(job, batch.queue, report.lost)

    def _apply_report(self, batch: _SentBatch, report: BatchReport) -> None:
        """Accepts the results that are new, and queues again the tests that the batch will not start."""
        pending = set(batch.jobs)
        results = {job: rebuild(flat) for job, flat in report.finished if job in pending}
        self._finished += [(job, self._with_location(outcome, batch.worker)) for job, outcome in results.items()]
        batch.jobs = [job for job in batch.jobs if job not in results]
        if results:
            mean_seconds = sum(outcome.elapsed for outcome in results.values()) / len(results)
            tests_that_fit = int(_TARGET_BATCH_SECONDS / (mean_seconds + _OVERHEAD_PER_TEST))
            batch.queue.batch_size = min(_MAX_BATCH_SIZE, tests_that_fit)
        if report.lost and report.running is None:
            return  # nobody knows how far the batch got, so any of its tests may be the cause
        not_started = [job for job in batch.jobs if job != report.running]
        batch.queue.jobs.extendleft(reversed(not_started))
        batch.jobs = [job for job in batch.jobs if job == report.running]
        batch.running = batch.jobs[0] if batch.jobs else None

    def _retry_or_give_up(self, job: int, queue: _LaneQueue, how_lost: str) -> None:
        self._losses[job] += 1
        tries_left = _MAX_TRIES - self._losses[job]
        if tries_left > 1:
            queue.jobs.appendleft(job)
        elif tries_left == 1:
            queue.last_tries.appendleft(job)
        else:
            message = (
                f"A worker was lost on each of {_MAX_TRIES} tries of this test. The last time, {how_lost}.\n"
                "  Run the test alone. It may be signalling other processes, or using up the machine's memory."
            )
            self._finished.append((job, Outcome(UNRESOLVED, message=message, start=time.time(), reason="worker lost")))

    def _with_location(self, outcome: Outcome, worker: RemoteWorker) -> Outcome:
        """Adds the worker's address to a failure, since the machine may be the cause."""
        if self._connection.is_local or not outcome.code.is_failure:
            return outcome
        return outcome._replace(message=f"{outcome.message}\nIt ran on the worker at {worker.address}.".lstrip())


def machines(connection: Connection) -> Machines:
    return Machines(partial(Dispatcher, connection), connection.threads, sys.maxsize)
