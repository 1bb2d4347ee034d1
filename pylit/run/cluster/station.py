"""One run's presence in a Dask worker: its hosts, kept from batch to batch, and the running of a batch."""

import asyncio
import pickle
import threading
import time
from typing import Any

from distributed import Status, Worker, get_worker

from pylit.model.errors import PylitError
from pylit.model.outcome import Outcome
from pylit.run.cluster.host_process import HostLost, HostProcess
from pylit.run.cluster.messages import BATCH_SECONDS, TOPIC, LaneKey, Order, Report

_TICK = 0.1
_MOST_STARTS = 5
_OVER = "the run was over"


class Station:
    """The value of a Dask task, the lease. Dask forgets it when the caller lets go or dies, and then the hosts end."""

    def __init__(self, lease: str, plan: bytes) -> None:
        self._worker = get_worker()
        self._plan = pickle.loads(plan)
        self._lock = threading.Lock()
        self._hosts: dict[HostProcess, dict[LaneKey, str]] = {}  # each with the toolchains that it has seen
        self._idle: list[HostProcess] = []
        self._closed = False
        threading.Thread(target=self._watch, args=(lease,), name=lease, daemon=True).start()

    def __reduce__(self) -> tuple[Any, ...]:
        """Processes do not travel: a copy is None. The caller takes a batch that fails on one as lost."""
        return type(None), ()

    def __call__(self, key: str, order: bytes) -> bytes:
        """Runs a batch, as the task of that key."""
        batch = _Batch(key, self._worker)
        try:
            host = self._take_host()
            try:
                batch.run(pickle.loads(order), host, self._hosts.get(host, {}))
            finally:
                self._idle.append(host)
        except HostLost as loss:
            return batch.report(lost=f"the process that held the suite ended: {loss}")
        except PylitError as error:
            return batch.report(fault=error)
        return batch.report()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            hosts = list(self._hosts)
        for host in hosts:
            host.hang_up()
        for host in hosts:
            host.end()

    def _watch(self, lease: str) -> None:
        while not self._closed and self._worker.status not in (Status.closing, Status.closed, Status.failed):
            task = self._worker.state.tasks.get(lease)
            if task is None or task.state not in ("executing", "memory"):
                break
            time.sleep(_TICK)
        self.close()

    def _take_host(self) -> HostProcess:
        while True:
            with self._lock:
                host = self._idle.pop() if self._idle else None
            if host is None:
                return self._start_host()
            if host.alive:
                return host
            self._discard(host)

    def _start_host(self) -> HostProcess:
        for _ in range(_MOST_STARTS):
            with self._lock:
                if self._closed:
                    raise HostLost(_OVER)
                try:
                    host = HostProcess()
                except OSError as error:
                    hint = "Check its limits on processes, memory and files."
                    raise PylitError(f"cannot start a process: {error.strerror}", hint=hint) from None
                self._hosts[host] = {}
            try:
                host.scratch = host.ask(self._plan)
                return host
            except HostLost as loss:
                last = str(loss)
                self._discard(host)
        raise PylitError(f"the process that loads the suite keeps ending: {last}", hint="See that worker's log.")

    def _discard(self, host: HostProcess) -> None:
        host.end()
        with self._lock:
            del self._hosts[host]


class _Batch:
    def __init__(self, key: str, worker: Worker) -> None:
        self._key = key
        self._worker = worker
        self._finished: list[tuple[int, Outcome]] = []
        self._running: int | None = None
        self._toolchain = ""
        self._cutoff = 0.0
        self._told = False

    def run(self, order: Order, host: HostProcess, toolchains: dict[LaneKey, str]) -> None:
        key, lane = order.setting.key, order.setting.lane
        if key not in toolchains:
            toolchains[key] = host.ask(order.setting)
        self._toolchain = toolchains[key]
        if order.tests and self._toolchain != order.toolchain:
            raise PylitError(
                f"lane '{lane.name}' has the toolchain {self._toolchain!r} there, but {order.toolchain!r} elsewhere",
                hint="Make the machines alike, or give the lane `resources` that only the right ones have.",
            )
        self._cutoff = time.monotonic() + BATCH_SECONDS
        for job, ticket in order.tests:
            self._running = job
            self._finished.append((job, host.ask(ticket, self._tell_if_late)))
            self._running = None
            if time.monotonic() >= self._cutoff:
                break

    def report(self, lost: str = "", fault: PylitError | None = None) -> bytes:
        return pickle.dumps(Report(tuple(self._finished), self._running, self._toolchain, lost, fault))

    def _tell_if_late(self) -> None:
        """A slow test holds up neither the results before it nor the tests after it."""
        if not self._told and time.monotonic() >= self._cutoff:
            self._told = True
            self._worker.log_event(TOPIC, [self._key, self.report()])


async def close(lease: str, dask_worker: Worker) -> None:
    """Ends a station's tests. This runs beside the worker's tasks, so it needs no free thread."""
    if station := dask_worker.data.get(lease):
        assert isinstance(station, Station)
        await asyncio.to_thread(station.close)
