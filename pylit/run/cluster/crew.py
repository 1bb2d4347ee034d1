"""The Dask workers as the caller sees them: who is there, what each has free, and sending one an order."""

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
from pylit.run.cluster import station
from pylit.run.cluster.messages import TOPIC, Order, Plan, Report
from pylit.run.worker_process import STOP_GRACE

ROLL_CALL = 0.25  # seconds between two looks at the scheduler's list of workers
_SILENCE = 60.0  # a scheduler that says nothing for this long is lost
_DISRUPTIONS = (KilledWorker, CancelledError, OSError)
_INSTALL = f"Install pylit-harness {__version__} where `dask worker` runs, and start the workers again."

Needs = Mapping[str, float]


class Member:
    """One Dask worker."""

    def __init__(self, address: str, facts: Mapping[str, Any], joined: float) -> None:
        self.address = address
        self.joined = joined  # on the crew's clock
        self.threads: int = facts["nthreads"]
        self.resources: Needs = facts["resources"] or {}
        self.lease: Future[Any] | None = None  # once it can take orders
        self.load: list[Needs] = []  # one for each thread that is spoken for
        self.gone = asyncio.Event()

    def could_supply(self, needs: Needs) -> bool:
        return all(self.resources.get(name, 0) >= amount for name, amount in needs.items())

    def has_room(self, needs: Needs) -> bool:
        if self.lease is None or len(self.load) >= self.threads:
            return False
        return self.could_supply({name: sum(use.get(name, 0) for use in (needs, *self.load)) for name in needs})


class Crew:
    """Lives on an event loop. It sets `news` whenever there may be something to act on, and `fault` to end the run."""

    def __init__(self, client: Any, plan: Plan) -> None:
        self.members: dict[str, Member] = {}
        self.news = asyncio.Event()
        self.fault: BaseException | None = None
        self.clock = 0.0  # seconds of roll calls, which stands still while pylit is suspended or blocked
        self._client = client
        self._plan = pickle.dumps(plan)
        self._listeners: dict[str, Callable[[Report], None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._client.subscribe_topic(TOPIC, self._on_event)
        self.spawn(self._keep_roll())

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    def vacancy(self, needs: Needs) -> Member | None:
        """The least busy worker with room for one more test."""
        able = [member for member in self.members.values() if member.has_room(needs)]
        return min(able, key=lambda member: len(member.load) / member.threads, default=None)

    async def send(self, member: Member, order: Order, on_progress: Callable[[Report], None]) -> Report:
        """The final report, which repeats any that came before."""
        key = _key("batch")
        self._listeners[key] = on_progress
        try:
            needs = dict(order.setting.lane.resources) or None
            task = self._submit(member, key, operator.call, member.lease, key, pickle.dumps(order), resources=needs)
            report: Report = pickle.loads(await _outcome(task, member))
        except Exception as error:
            self._drop(member)
            return Report(lost=f"the worker at {member.address} was lost: {error or type(error).__name__}")
        finally:
            del self._listeners[key]
        if report.fault:
            raise _about(member, report.fault)
        return report

    async def end_tests(self) -> None:
        """Returns when the tests have ended, on every worker that answers. The others end theirs with the lease."""
        leases = [(member.address, member.lease.key) for member in self.members.values() if member.lease is not None]
        calls = [self._client.run(station.close, key, workers=[address], on_error="ignore") for address, key in leases]
        try:
            await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), STOP_GRACE + 3)
        except TimeoutError:
            pass

    def dismiss(self) -> None:
        """Lets every lease go. The next roll call makes new ones."""
        for member in list(self.members.values()):
            self._drop(member)

    def disband(self) -> None:
        self.dismiss()
        for task in self._tasks:
            task.cancel()

    async def _keep_roll(self) -> None:
        while True:
            workers = await self._ask_scheduler()
            for member in [member for address, member in self.members.items() if address not in workers]:
                self._drop(member)
            for address in workers.keys() - self.members.keys():
                self.members[address] = Member(address, workers[address], self.clock)
                self.spawn(self._enlist(self.members[address]))
            self.news.set()
            await asyncio.sleep(pause := ROLL_CALL * (1 + len(workers) / 50))
            self.clock += pause

    async def _ask_scheduler(self) -> dict[str, Any]:
        """The workers that can start a task. One that is paused or retiring would sit on its batch."""
        address = self._client.scheduler.address if self._client.scheduler else ""
        answer = asyncio.ensure_future(self._client.scheduler.identity(n_workers=-1)) if address else None
        try:
            for _ in range(int(_SILENCE / ROLL_CALL)):
                if answer is None or self._client.status != "running":
                    break
                await asyncio.wait([answer], timeout=ROLL_CALL)
                if answer.done():
                    if answer.exception():
                        break
                    workers = answer.result()["workers"]
                    return {address: facts for address, facts in workers.items() if facts["status"] == "running"}
        finally:
            if answer:
                answer.cancel()
        raise PylitError(f"lost the scheduler at {address}", hint="See its log, start it again, and rerun.")

    async def _enlist(self, member: Member) -> None:
        # Functions go by name, so that the scheduler needs no pylit and a worker without it can say so.
        try:
            asked = self._submit(member, _key("version"), pkgutil.resolve_name, "pylit:__version__")
            if (version := await _outcome(asked, member)) != __version__:
                raise PylitError(f"it has pylit {version}, and this is pylit {__version__}", hint=_INSTALL)
            maker = self._submit(member, _key("station"), pkgutil.resolve_name, f"{station.__name__}:Station")
            key = _key("lease")
            lease = self._submit(member, key, operator.call, maker, key, self._plan)
            await _outcome(lease, member)
        except _DISRUPTIONS:
            self._drop(member)
        except PylitError as error:
            raise _about(member, error) from None
        except Exception as error:
            raise _about(member, PylitError(f"it cannot load pylit: {error}", hint=_INSTALL)) from None
        else:
            member.lease = None if member.gone.is_set() else lease

    def _submit(self, member: Member, key: str, *call: object, resources: Needs | None = None) -> Any:
        # Tied to the worker: left to itself, Dask would run a lost batch again whole, finished tests and all.
        return self._client.submit(*call, key=key, workers=[member.address], resources=resources)

    def _drop(self, member: Member) -> None:
        if self.members.get(member.address) is member:
            del self.members[member.address]
        member.lease = None
        member.gone.set()

    def _on_event(self, event: tuple[float, Any]) -> None:
        key, report = event[1]
        if key in self._listeners:
            self._listeners[key](pickle.loads(report))
            self.news.set()

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            self.fault = self.fault or task.exception()
        self.news.set()


async def _outcome(task: Any, member: Member) -> Any:
    """The value of a Dask task, unless its worker is lost first."""
    value, gone = asyncio.ensure_future(task.result()), asyncio.ensure_future(member.gone.wait())
    try:
        await asyncio.wait([value, gone], return_when=asyncio.FIRST_COMPLETED)
        if value.done() and not value.cancelled():
            return value.result()
        task.release()
        raise ConnectionError("it left the cluster")
    finally:
        value.cancel()
        gone.cancel()


def _key(kind: str) -> str:
    return f"pylit-{kind}-{os.urandom(16).hex()}"


def _about(member: Member, error: PylitError) -> PylitError:
    return PylitError(
        f"the worker at {member.address}: {PylitError(error.cause, error.file, error.line)}", hint=error.hint
    )
