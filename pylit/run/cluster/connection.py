"""A run's connection to a cluster. Its event loop turns only while pylit waits, so there is no thread to guard."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, Self

from distributed import Client

from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request
from pylit.model.project import Lane, Project
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.run.cluster import local
from pylit.run.cluster.crew import Crew
from pylit.run.cluster.messages import LaneKey, Order, Plan, Setting, Ticket, settings_of
from pylit.system.processes import usable_cores

_ADDRESS = re.compile(r"((?!inproc:)\w+://)?[^/\s]+:\d{1,5}/?")
_LEAST_PATIENCE = 1.0  # seconds
_LOCAL_START = 60.0
_NOTICE_AFTER = 2.0
_BUSY_AFTER = 10.0
_MOST_PROBES = 3


class Connection:
    """A context manager."""

    def __init__(self, request: Request, tests: Sequence[Test], pace: Pace, notes: Notes) -> None:
        self.is_local = pace.cluster == "local"
        self._address = pace.cluster or ""
        self._threads = min(pace.workers or usable_cores(), len(tests) * pace.repeat)
        self._patience = max(pace.cluster_wait, _LEAST_PATIENCE)
        self._settings = settings_of(tests)
        self._plan = _plan(request, tests)
        self._notes = notes
        self._runner = asyncio.Runner()
        self._scheduler: Any = None
        self._client: Any = None
        self._crew: Crew | None = None
        self.toolchains: dict[LaneKey, str] = {}
        self._wanted_since: dict[LaneKey, float] = {}
        self._noticed: set[str] = set()
        self._logging = logging.root.manager.disable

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
            logging.disable(self._logging)

    @property
    def crew(self) -> Crew:
        assert self._crew, "the connection is not open"
        return self._crew

    @property
    def threads(self) -> int:
        return sum(member.threads for member in self.crew.members.values())

    def run(self, work: Any) -> Any:
        return self._runner.run(work)

    async def until(self, step: Callable[[], object], seconds: float | None = None) -> None:
        """Calls `step` on each piece of news, until it gives a true value or the time is up."""
        try:
            async with asyncio.timeout(seconds):
                while not step():
                    if self.crew.fault:
                        raise self.crew.fault
                    self.crew.news.clear()
                    await self.crew.news.wait()
        except TimeoutError:
            pass

    def toolchain(self, project: Project, lane: Lane) -> str:
        """The output of the lane's `version` on a worker. The caller's machine need not have the toolchain at all."""
        setting = Setting.of(project, lane.name)
        if lane.version is not None and setting.key not in self.toolchains:
            self.toolchains[setting.key] = self.run(self._probe(setting))
        return self.toolchains.get(setting.key, "")

    def is_supplied(self, setting: Setting) -> bool:
        """Whether some worker could run the lane's tests. Raises once none has for too long."""
        lane, crew = setting.lane, self.crew
        if able := [member for member in crew.members.values() if member.could_supply(lane.resources)]:
            self._wanted_since.pop(setting.key, None)
            if all(member.lease is None and crew.clock - member.joined > _BUSY_AFTER for member in able):
                self._notice(f"the workers of {self._address} are busy with other work: waiting for them")
            return True
        waited = crew.clock - self._wanted_since.setdefault(setting.key, crew.clock)
        patience = (0 if crew.members else _LOCAL_START) if self.is_local else self._patience
        cause, hint = self._shortage(lane)
        if waited >= patience:
            raise PylitError(cause, hint=hint)
        if waited >= _NOTICE_AFTER:
            self._notice(f"{cause}: waiting up to {patience:g} s (--cluster-wait)")
        return False

    def _notice(self, text: str) -> None:
        if not self.is_local and text not in self._noticed:
            self._noticed.add(text)
            self._notes.note(text)

    def _shortage(self, lane: Lane) -> tuple[str, str]:
        later = "or give them longer to arrive with --cluster-wait."
        if not self.crew.members:
            if self.is_local:
                return "the local cluster's worker does not start", "Check the limits on processes, memory and files."
            return f"the cluster at {self._address} has no workers", f"Start some with `dask worker ADDRESS`, {later}"
        amounts = [f"{name}={amount:g}" for name, amount in lane.resources.items()]
        cause = f"no worker has the resources that lane '{lane.name}' asks for: {', '.join(amounts)}"
        if self.is_local:
            return cause, f'Say what this machine has: DASK_DISTRIBUTED__WORKER__RESOURCES="{dict(lane.resources)}"'
        return cause, f'Start some with `dask worker --resources "{" ".join(amounts)}"`, {later}'

    async def _probe(self, setting: Setting) -> str:
        crew, needs = self.crew, setting.lane.resources
        for _ in range(_MOST_PROBES):
            await self.until(lambda: self.is_supplied(setting) and crew.vacancy(needs))
            member = crew.vacancy(needs)
            assert member
            report = await crew.send(member, Order(setting), lambda _: None)
            if not report.lost:
                return report.toolchain
        cause = f"cannot run the `version` of lane '{setting.lane.name}': {report.lost}"
        raise PylitError(cause, hint="See the workers' logs.")

    async def _open(self) -> None:
        if self.is_local:
            self._scheduler = await local.start_scheduler()
            self._address = self._scheduler.address
        await self._connect()
        self._crew = Crew(self._client, self._plan)
        if self.is_local:
            self._crew.spawn(local.keep_a_worker(self._address, self._threads))
        await self.until(lambda: all([*map(self.is_supplied, self._settings)]))

    async def _connect(self) -> None:
        seconds = _LOCAL_START if self.is_local else self._patience
        if _ADDRESS.fullmatch(self._address):
            where = {"address": self._address.rstrip("/")}
        elif os.path.isfile(self._address):
            where = {"scheduler_file": self._address}
        else:
            hint = "Give a scheduler's address, as in tcp://127.0.0.1:8786, or its --scheduler-file, or `local`."
            raise PylitError(f"--cluster '{self._address}' is neither an address nor a file", hint=hint)
        try:
            self._client = Client(  # type: ignore[no-untyped-call]
                **where, asynchronous=True, set_as_default=False, timeout=seconds, name="pylit"
            )
            async with asyncio.timeout(seconds + 1):
                await self._client
        except Exception as error:
            reason = str(error.__cause__ or error).rpartition(">: ")[2] or "it does not answer"
            hint = "Check the address, and that `dask scheduler` runs there."
            raise PylitError(f"cannot reach a scheduler at {self._address}: {reason}", hint=hint) from None

    async def _close(self) -> None:
        if self._crew:
            await self._crew.end_tests()
            self._crew.disband()
        for part in filter(None, (self._client, self._scheduler)):
            try:
                await asyncio.wait_for(part.close(), 2)
            except (OSError, TimeoutError):  # the other end has gone, and has nothing left to free
                pass


def _plan(request: Request, tests: Sequence[Test]) -> Plan:
    os.umask(umask := os.umask(0o077))
    told = [test for test in tests if test.xfail is not None or test.unsupported is not None]
    expectations = {Ticket.of(test): (test.xfail, test.unsupported) for test in told}
    return Plan(request, os.getcwd(), dict(os.environ), umask, expectations)
