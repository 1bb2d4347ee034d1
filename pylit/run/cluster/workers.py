"""The Dask workers, as pylit's own process sees them: which are there, what each has free, and how to send a batch.

`Connection` makes one `WorkerSet` for a run. It polls the Dask scheduler for the list of workers, so they may join and
leave at any time. Each new worker has its version of pylit checked, and is given a `WorkerRunState`. From then on
the `Dispatcher` can send it batches.
"""

import asyncio
import operator
import os
import pickle
import pkgutil
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import CancelledError
from typing import Any

from distributed import Future, KilledWorker

from pylit import __version__
from pylit.model.errors import PylitError
from pylit.run.cluster import worker_state
from pylit.run.cluster.messages import PROGRESS_TOPIC, BatchReport, BatchRequest, RunSetup
from pylit.run.worker_process import STOP_GRACE

_POLL_SECONDS = 0.25  # between two requests for the scheduler's list of workers
_WORKERS_THAT_DOUBLE_THE_PAUSE = 50  # a longer list costs the scheduler more, so it is asked for less often
_SCHEDULER_TIMEOUT = 60.0  # a scheduler that does not answer for this many seconds is taken as lost
_WORKER_LOST_ERRORS = (KilledWorker, CancelledError, OSError)
_INSTALL_HINT = f"Install pylit-harness {__version__} where `dask worker` runs, and start the workers again."

Resources = Mapping[str, float]  # Dask's abstract resources, such as {"GPU": 1}


class RemoteWorker:
    """One Dask worker."""

    def __init__(self, address: str, info: Mapping[str, Any], joined: float) -> None:
        self.address = address
        self.joined = joined  # a time on `WorkerSet.clock`
        self.threads: int = info["nthreads"]
        self.resources: Resources = info["resources"] or {}
        # The worker's `WorkerRunState`, once it is ready for batches. Dropping this future ends the worker's tests.
        self.state: Future[Any] | None = None
        self.in_use: list[Resources] = []  # for each busy thread, the resources that its batch holds
        self.gone = asyncio.Event()

    def has_resources(self, needs: Resources) -> bool:
        """Whether the worker could meet these needs if it were idle."""
        return all(self.resources.get(name, 0) >= amount for name, amount in needs.items())

    def has_room(self, needs: Resources) -> bool:
        """Whether the worker can start a batch with these needs now."""
        if self.state is None or len(self.in_use) >= self.threads:
            return False
        uses = (needs, *self.in_use)
        total = {name: sum(use.get(name, 0) for use in uses) for name in needs}
        return self.has_resources(total)


class WorkerSet:
    """The workers of one run. It must be made and used on the connection's event loop."""

    def __init__(self, client: Any, setup: RunSetup) -> None:
        self.by_address: dict[str, RemoteWorker] = {}
        self.changed = asyncio.Event()  # is set whenever there may be something new to act on
        self.error: BaseException | None = None  # the first failure of a background task; it ends the run
        # The seconds spent between polls. Unlike real time, it stands still while pylit is suspended or blocked.
        self.clock = 0.0
        self._client = client
        self._pickled_setup = pickle.dumps(setup)
        self._progress_handlers: dict[str, Callable[[BatchReport], None]] = {}  # by the key of the batch's Dask task
        self._tasks: set[asyncio.Task[None]] = set()
        self._client.subscribe_topic(PROGRESS_TOPIC, self._on_progress)
        self.spawn(self._track_workers())

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts a background task. If it raises, the exception becomes `error`."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    def find_free(self, needs: Resources) -> RemoteWorker | None:
        """Returns the least busy worker that has room for one more batch."""
        free = [worker for worker in self.by_address.values() if worker.has_room(needs)]
        return min(free, key=lambda worker: len(worker.in_use) / worker.threads, default=None)

    async def send(
        self, worker: RemoteWorker, request: BatchRequest, on_progress: Callable[[BatchReport], None]
    ) -> BatchReport:
        """Runs a batch on the worker. Returns the final report, which repeats any results that `on_progress` got."""
        key = _new_key("batch")
        self._progress_handlers[key] = on_progress
        try:
            needs = dict(request.project_lane.lane.resources) or None
            # On the worker, this is the call `state(key, request)`.
            task = self._submit(worker, key, operator.call, worker.state, key, pickle.dumps(request), resources=needs)
            report: BatchReport = pickle.loads(await _result_of(task, worker))
        except Exception as error:
            self._drop(worker)
            return BatchReport(lost=f"the worker at {worker.address} was lost: {error or type(error).__name__}")
        finally:
            del self._progress_handlers[key]
        if report.error:
            raise _error_at(worker, report.error)
        return report

    async def end_tests(self) -> None:
        """Ends the tests on every worker that answers, and waits for that. The others end theirs once dropped."""
        calls = [
            self._client.run(worker_state.close, worker.state.key, workers=[worker.address], on_error="ignore")
            for worker in self.by_address.values()
            if worker.state is not None
        ]
        try:
            await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), STOP_GRACE + 3)
        except TimeoutError:
            pass

    def drop_all(self) -> None:
        """Releases every worker's state. The next poll finds the workers again, and prepares them afresh."""
        for worker in list(self.by_address.values()):
            self._drop(worker)

    def close(self) -> None:
        self.drop_all()
        for task in self._tasks:
            task.cancel()

    async def _track_workers(self) -> None:
        """Keeps `by_address` in step with the scheduler's list, until it is cancelled."""
        while True:
            listed = await self._list_workers()
            for address in self.by_address.keys() - listed.keys():
                self._drop(self.by_address[address])
            for address in listed.keys() - self.by_address.keys():
                self.by_address[address] = RemoteWorker(address, listed[address], self.clock)
                self.spawn(self._prepare(self.by_address[address]))
            self.changed.set()
            pause = _POLL_SECONDS * (1 + len(listed) / _WORKERS_THAT_DOUBLE_THE_PAUSE)
            await asyncio.sleep(pause)
            self.clock += pause

    async def _list_workers(self) -> dict[str, Any]:
        """Returns what the scheduler knows of each running worker. A paused or retiring one would not start a batch."""
        scheduler = self._client.scheduler
        address = scheduler.address if scheduler else ""
        identity = await self._ask_identity() if address else None
        if identity is None:
            raise PylitError(f"lost the scheduler at {address}", hint="See its log, start it again, and rerun.")
        return {address: info for address, info in identity["workers"].items() if info["status"] == "running"}

    async def _ask_identity(self) -> Any:
        """Returns the scheduler's description of the cluster, or None if it gives none."""
        answer = asyncio.ensure_future(self._client.scheduler.identity(n_workers=-1))
        try:
            # Many short waits, so that the time for which pylit is suspended does not count as the scheduler's silence.
            for _ in range(int(_SCHEDULER_TIMEOUT / _POLL_SECONDS)):
                if self._client.status != "running":
                    return None
                await asyncio.wait([answer], timeout=_POLL_SECONDS)
                if answer.done():
                    return None if answer.exception() else answer.result()
            return None
        finally:
            answer.cancel()

    async def _prepare(self, worker: RemoteWorker) -> None:
        """Checks a new worker's version of pylit, and makes its state for this run.

        The tasks refer to pylit's code only by name. So the scheduler needs no pylit, and a worker that lacks it fails
        with an error that can be shown.
        """
        try:
            version_task = self._submit(worker, _new_key("version"), pkgutil.resolve_name, "pylit:__version__")
            version = await _result_of(version_task, worker)
            if version != __version__:
                raise PylitError(f"it has pylit {version}, and this is pylit {__version__}", hint=_INSTALL_HINT)
            class_name = f"{worker_state.__name__}:{worker_state.WorkerRunState.__name__}"
            state_class = self._submit(worker, _new_key("class"), pkgutil.resolve_name, class_name)
            key = _new_key("state")
            state = self._submit(worker, key, operator.call, state_class, key, self._pickled_setup)
            await _result_of(state, worker)
        except _WORKER_LOST_ERRORS:
            self._drop(worker)
        except PylitError as error:
            raise _error_at(worker, error) from None
        except Exception as error:
            raise _error_at(worker, PylitError(f"it cannot load pylit: {error}", hint=_INSTALL_HINT)) from None
        else:
            if not worker.gone.is_set():
                worker.state = state

    def _submit(self, worker: RemoteWorker, key: str, *call: object, resources: Resources | None = None) -> Any:
        # The task is pinned to the worker. Otherwise Dask would rerun a lost batch elsewhere, finished tests included.
        return self._client.submit(*call, key=key, workers=[worker.address], resources=resources)

    def _drop(self, worker: RemoteWorker) -> None:
        if self.by_address.get(worker.address) is worker:
            del self.by_address[worker.address]
        worker.state = None
        worker.gone.set()

    def _on_progress(self, event: tuple[float, Any]) -> None:
        _, (key, pickled_report) = event
        if key in self._progress_handlers:  # otherwise the batch is over, or belongs to another run
            self._progress_handlers[key](pickle.loads(pickled_report))
            self.changed.set()

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if self.error is None and not task.cancelled():
            self.error = task.exception()
        self.changed.set()


async def _result_of(task: Any, worker: RemoteWorker) -> Any:
    """Returns the value of a Dask task. Raises `ConnectionError` if its worker leaves first."""
    value = asyncio.ensure_future(task.result())
    gone = asyncio.ensure_future(worker.gone.wait())
    try:
        await asyncio.wait([value, gone], return_when=asyncio.FIRST_COMPLETED)
        if value.done() and not value.cancelled():
            return value.result()
        task.release()
        raise ConnectionError("it left the cluster")
    finally:
        value.cancel()
        gone.cancel()


def _new_key(kind: str) -> str:
    """Returns a unique name for a Dask task."""
    return f"pylit-{kind}-{os.urandom(16).hex()}"


def _error_at(worker: RemoteWorker, error: PylitError) -> PylitError:
    """Returns the error with the worker's address in front."""
    without_hint = PylitError(error.cause, error.file, error.line)
    return PylitError(f"the worker at {worker.address}: {without_hint}", hint=error.hint)
