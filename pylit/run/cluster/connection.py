"""A run's connection to a Dask cluster.

Opening it connects to the scheduler, and waits until every lane has a worker with the resources that it needs. The
session then asks it for each lane's toolchain, and builds a `Dispatcher` on it. Closing it ends any tests that remain.

Dask's client is asynchronous, and the rest of pylit is not. So the connection owns an event loop, which runs only
inside `run`. There is no second thread, and nothing needs a lock.
"""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, Self

from distributed import Client

from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request
from pylit.model.project import Lane, Project
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.run.cluster import local_cluster
from pylit.run.cluster.messages import BatchRequest, LaneKey, ProjectLane, RunSetup, TestKey, lanes_of
from pylit.run.cluster.workers import WorkerSet
from pylit.suite import lanes
from pylit.system.processes import usable_cores

_ADDRESS = re.compile(r"((?!inproc:)\w+://)?[^/\s]+:\d{1,5}/?")  # tcp://node1:8786, or node1:8786
_MAX_TOOLCHAIN_TRIES = 3

# In seconds.
_MIN_CLUSTER_WAIT = 1.0
_LOCAL_START_TIMEOUT = 60.0
_CLOSE_TIMEOUT = 2.0
_FILE_POLL = 0.1
_NOTE_MISSING_AFTER = 2.0
_NOTE_BUSY_AFTER = 10.0


class Connection:
    """Connects on entering a `with` block, and disconnects on leaving it."""

    def __init__(self, request: Request, tests: Sequence[Test], pace: Pace, notes: Notes) -> None:
        self.is_local = pace.cluster == "local"
        self.toolchains: dict[LaneKey, str] = {}  # the answers that `toolchain` has had so far
        self._address = pace.cluster or ""
        self._local_threads = min(pace.workers or usable_cores(), len(tests) * pace.repeat)
        self._cluster_wait = max(pace.cluster_wait, _MIN_CLUSTER_WAIT)
        self._lanes = lanes_of(tests)
        self._setup = _run_setup(request, tests)
        self._notes = notes
        self._runner = asyncio.Runner()
        self._local_scheduler: Any = None
        self._client: Any = None
        self._workers: WorkerSet | None = None
        self._missing_since: dict[LaneKey, float] = {}  # for each lane that no worker can run, since when
        self._noted: set[str] = set()
        self._saved_log_level = logging.root.manager.disable

    def __enter__(self) -> Self:
        logging.disable()  # Dask logs every lost connection with a traceback
        try:
            self._runner.run(self._open())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with self._runner:
                self._runner.run(self._close())
        finally:
            logging.disable(self._saved_log_level)

    @property
    def workers(self) -> WorkerSet:
        assert self._workers, "the connection is not open"
        return self._workers

    @property
    def threads(self) -> int:
        """How many tests the cluster can run at once."""
        return sum(worker.threads for worker in self.workers.by_address.values())

    def run(self, coroutine: Any) -> Any:
        """Runs the event loop until the coroutine ends, and returns its value."""
        return self._runner.run(coroutine)

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> None:
        """Waits until the condition holds or the time is up. It is tested again whenever the workers report change."""
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    if self.workers.error:
                        raise self.workers.error
                    self.workers.changed.clear()
                    await self.workers.changed.wait()
        except TimeoutError:
            pass

    def toolchain(self, project: Project, lane: Lane) -> str:
        """Returns what the lane's `version` prints on a worker. The user's machine need not have the toolchain."""
        lanes.require_variables(lane)
        project_lane = ProjectLane.of(project, lane.name)
        if lane.version is not None and project_lane.key not in self.toolchains:
            self.toolchains[project_lane.key] = self.run(self._ask_toolchain(project_lane))
        return self.toolchains.get(project_lane.key, "")

    def has_worker_for(self, project_lane: ProjectLane) -> bool:
        """Whether some worker, busy or not, could run the lane's tests. Raises if none has come within the limit."""
        lane, now = project_lane.lane, self.workers.clock
        suitable = [worker for worker in self.workers.by_address.values() if worker.has_resources(lane.resources)]
        if suitable:
            self._missing_since.pop(project_lane.key, None)
            # A worker that takes this long to make its state has had no free thread.
            if all(worker.state is None and now - worker.joined > _NOTE_BUSY_AFTER for worker in suitable):
                self._note_once(f"the workers of {self._address} are busy with other work: waiting for them")
            return True
        waited = now - self._missing_since.setdefault(project_lane.key, now)
        limit = self._wait_limit()
        cause, hint = self._explain_missing_worker(lane)
        if waited >= limit:
            raise PylitError(cause, hint=hint)
        if waited >= _NOTE_MISSING_AFTER:
            self._note_once(f"{cause}: waiting up to {limit:g} s (--cluster-wait)")
        return False

    def _wait_limit(self) -> float:
        """Returns the seconds to wait for a suitable worker."""
        if not self.is_local:
            return self._cluster_wait
        if self.workers.by_address:
            return 0  # a local cluster has only one worker, so no better one will come
        return _LOCAL_START_TIMEOUT

    def _note_once(self, text: str) -> None:
        if not self.is_local and text not in self._noted:
            self._noted.add(text)
            self._notes.note(text)

    def _explain_missing_worker(self, lane: Lane) -> tuple[str, str]:
        """Returns the cause and the hint for a lane that no worker can run."""
        or_wait = "or give them longer to arrive with --cluster-wait."
        if not self.workers.by_address:
            if self.is_local:
                return "the local cluster's worker does not start", "Check the limits on processes, memory and files."
            cause = f"the cluster at {self._address} has no workers"
            return cause, f"Start some with `dask worker ADDRESS`, {or_wait}"
        amounts = [f"{name}={amount:g}" for name, amount in lane.resources.items()]
        cause = f"no worker has the resources that lane '{lane.name}' asks for: {', '.join(amounts)}"
        if self.is_local:
            return cause, f'Say what this machine has: DASK_DISTRIBUTED__WORKER__RESOURCES="{dict(lane.resources)}"'
        return cause, f'Start some with `dask worker --resources "{" ".join(amounts)}"`, {or_wait}'

    async def _ask_toolchain(self, project_lane: ProjectLane) -> str:
        needs = project_lane.lane.resources
        for _ in range(_MAX_TOOLCHAIN_TRIES):
            await self.until(lambda: self.has_worker_for(project_lane) and self.workers.find_free(needs))
            worker = self.workers.find_free(needs)
            assert worker
            report = await self.workers.send(worker, BatchRequest(project_lane), on_progress=lambda _: None)
            if not report.lost:
                return report.toolchain
        cause = f"cannot run the `version` of lane '{project_lane.lane.name}': {report.lost}"
        raise PylitError(cause, hint="See the workers' logs.")

    async def _open(self) -> None:
        if self.is_local:
            self._local_scheduler = await local_cluster.start_scheduler()
            self._address = self._local_scheduler.address
        await self._connect()
        self._workers = WorkerSet(self._client, self._setup)
        if self.is_local:
            self._workers.spawn(local_cluster.keep_worker_running(self._address, self._local_threads))
        await self.until(self._every_lane_has_worker)

    def _every_lane_has_worker(self) -> bool:
        # No lane is skipped after the first that has none, so that all their waits run at the same time.
        answers = [self.has_worker_for(lane) for lane in self._lanes]
        return all(answers)

    async def _connect(self) -> None:
        seconds = _LOCAL_START_TIMEOUT if self.is_local else self._cluster_wait
        if _ADDRESS.fullmatch(self._address):
            where = {"address": self._address.rstrip("/")}
        else:
            await self._wait_for_scheduler_file()
            where = {"scheduler_file": self._address}
        try:
            self._client = Client(  # type: ignore[no-untyped-call]
                **where, asynchronous=True, set_as_default=False, timeout=seconds, name="pylit"
            )
            async with asyncio.timeout(seconds + 1):
                await self._client
        except Exception as error:
            # Dask words it as "in <its connector object>: ConnectionRefusedError: ...". Only the end helps a user.
            reason = str(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
            hint = "Check the address, and that `dask scheduler` runs there."
            raise PylitError(f"cannot reach a scheduler at {self._address}: {reason}", hint=hint) from None

    async def _wait_for_scheduler_file(self) -> None:
        """A job script may start the scheduler and pylit together, so the file need not be there yet."""
        path = self._address
        started = monotonic()
        while not (os.path.isfile(path) and os.path.getsize(path)):
            waited = monotonic() - started
            if not path or os.path.isdir(path) or waited >= self._cluster_wait:
                hint = (
                    "Give a scheduler's address, as in tcp://127.0.0.1:8786, or its --scheduler-file, or `local`. "
                    "If the scheduler is slow to write its file, give it longer with --cluster-wait."
                )
                raise PylitError(f"--cluster '{path}' is neither an address nor a file from a scheduler", hint=hint)
            if waited >= _NOTE_MISSING_AFTER:
                limit = f"{self._cluster_wait:g} s (--cluster-wait)"
                self._note_once(f"no scheduler has written {path}: waiting up to {limit}")
            await asyncio.sleep(_FILE_POLL)

    async def _close(self) -> None:
        if self._workers:
            await self._workers.end_tests()
            self._workers.close()
        for part in filter(None, (self._client, self._local_scheduler)):
            try:
                await asyncio.wait_for(part.close(), _CLOSE_TIMEOUT)
            except (OSError, TimeoutError):  # the other end has gone, and has nothing left to free
                pass


def _run_setup(request: Request, tests: Sequence[Test]) -> RunSetup:
    umask = os.umask(0o077)  # the only way to read the umask is to set it
    os.umask(umask)
    expectations = {
        TestKey.of(test): (test.xfail, test.unsupported, test.parts)
        for test in tests
        if test.xfail is not None or test.unsupported is not None or test.parts
    }
    return RunSetup(request, os.getcwd(), dict(os.environ), umask, expectations)
