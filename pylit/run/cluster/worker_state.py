"""The state that a Dask worker keeps for one run, and the running of a batch. This code runs in the Dask worker.

`workers.py` creates a `WorkerRunState` on each worker, as the value of a Dask task, and then calls it once for each
batch. A batch borrows a host process and has it run the tests one by one. Hosts are kept from batch to batch, because
each has to load the suite first.
"""

import asyncio
import pickle
import threading
import time
from typing import Any

from distributed import Status, Worker, get_worker

from pylit.model.errors import PylitError
from pylit.run.cluster.host_process import HostLost, HostProcess
from pylit.run.cluster.messages import BATCH_SECONDS, PROGRESS_TOPIC, BatchReport, BatchRequest, LaneKey
from pylit.run.flat_outcome import FlatOutcome, flatten

_POLL_SECONDS = 0.1
_MAX_HOST_STARTS = 5


class WorkerRunState:
    """One run's host processes on one Dask worker.

    Dask forgets the task that holds this object when pylit releases it, or dies. A thread watches for that and then
    ends the hosts, so that no test outlives its run.
    """

    def __init__(self, task_key: str, pickled_setup: bytes) -> None:
        self._worker = get_worker()
        self._setup = pickle.loads(pickled_setup)
        self._lock = threading.Lock()  # batches run on several of the worker's threads at once
        self._hosts: dict[HostProcess, dict[LaneKey, str]] = {}  # each with the toolchains that it has reported
        self._idle: list[HostProcess] = []
        self._closed = False
        threading.Thread(target=self._close_when_released, args=(task_key,), name=task_key, daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as None, since processes cannot be copied. A batch that is sent to such a copy counts as lost."""
        return type(None), ()

    def __call__(self, task_key: str, pickled_request: bytes) -> bytes:
        """Runs a `BatchRequest`, and returns the pickled `BatchReport`."""
        batch = _BatchRun(task_key, self._worker)
        try:
            host = self._take_host()
            try:
                batch.run(pickle.loads(pickled_request), host, self._hosts.get(host, {}))
            finally:
                self._idle.append(host)
        except HostLost as loss:
            return batch.report(lost=f"the process that held the suite ended: {loss}")
        except PylitError as error:
            return batch.report(error=error)
        return batch.report()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            hosts = list(self._hosts)
        for host in hosts:  # all are told before any is waited for, so that they stop at the same time
            host.hang_up()
        for host in hosts:
            host.end()

    def _close_when_released(self, task_key: str) -> None:
        while not self._closed and self._worker.status not in (Status.closing, Status.closed, Status.failed):
            task = self._worker.state.tasks.get(task_key)
            if task is None or task.state not in ("executing", "memory"):
                break
            time.sleep(_POLL_SECONDS)
        self.close()

    def _take_host(self) -> HostProcess:
        """Returns an idle host that is still alive, or else a new one."""
        while True:
            with self._lock:
                host = self._idle.pop() if self._idle else None
            if host is None:
                return self._start_host()
            if host.alive:
                return host
            self._discard(host)

    def _start_host(self) -> HostProcess:
        """Starts a host and has it load the suite. If the host dies meanwhile, another is tried."""
        for _ in range(_MAX_HOST_STARTS):
            with self._lock:
                if self._closed:
                    raise HostLost("the run was over")
                try:
                    host = HostProcess()
                except OSError as error:
                    hint = "Check its limits on processes, memory and files."
                    raise PylitError(f"cannot start a process: {error.strerror}", hint=hint) from None
                self._hosts[host] = {}
            try:
                host.scratch = host.ask(self._setup)
                return host
            except HostLost as loss:
                how = str(loss)
                self._discard(host)
        raise PylitError(f"the process that loads the suite keeps ending: {how}", hint="See that worker's log.")

    def _discard(self, host: HostProcess) -> None:
        host.end()
        with self._lock:
            del self._hosts[host]


class _BatchRun:
    """The progress of one batch on this worker."""

    def __init__(self, task_key: str, worker: Worker) -> None:
        self._task_key = task_key
        self._worker = worker
        self._finished: list[tuple[int, FlatOutcome]] = []
        self._running: int | None = None
        self._toolchain = ""
        self._cutoff = 0.0  # no test starts after this time
        self._progress_sent = False

    def run(self, request: BatchRequest, host: HostProcess, known_toolchains: dict[LaneKey, str]) -> None:
        key, lane = request.project_lane.key, request.project_lane.lane
        if key not in known_toolchains:
            known_toolchains[key] = host.ask(request.project_lane)
        self._toolchain = known_toolchains[key]
        if request.tests and self._toolchain != request.toolchain:
            raise PylitError(
                f"lane '{lane.name}' has the toolchain {self._toolchain!r} there, but {request.toolchain!r} elsewhere",
                hint="Make the machines alike, or give the lane `resources` that only the right ones have.",
            )
        self._cutoff = time.monotonic() + BATCH_SECONDS
        for job, test_key in request.tests:
            self._running = job
            outcome = host.ask(test_key, while_waiting=self._send_progress_if_late)
            self._finished.append((job, flatten(outcome)))
            self._running = None
            if time.monotonic() >= self._cutoff:
                break

    def report(self, lost: str = "", error: PylitError | None = None) -> bytes:
        return pickle.dumps(BatchReport(tuple(self._finished), self._running, self._toolchain, lost, error))

    def _send_progress_if_late(self) -> None:
        """Reports early, once, if a test is still running at the cutoff.

        The results before a slow test are then shown at once, and the tests after it can go to another worker.
        """
        if not self._progress_sent and time.monotonic() >= self._cutoff:
            self._progress_sent = True
            self._worker.log_event(PROGRESS_TOPIC, [self._task_key, self.report()])


async def close(task_key: str, dask_worker: Worker) -> None:
    """Ends a run's tests on this worker. `Client.run` calls it outside any task, so it needs no free thread."""
    state = dask_worker.data.get(task_key)
    if state:
        assert isinstance(state, WorkerRunState)
        await asyncio.to_thread(state.close)
