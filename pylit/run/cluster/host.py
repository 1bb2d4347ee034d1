"""A host: the process that finds a run's tests on a cluster's machine, and runs the ones it is told, one by one.

Each question on its socket gets one answer, or a `PylitError`: a `Plan` the scratch directory, a `Setting` the
toolchain, and a `Ticket` the result. When the socket closes, it ends its test and exits.
"""

import fcntl
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pylit.model.errors import PylitError, Stopped
from pylit.model.options import Request
from pylit.model.outcome import Outcome
from pylit.model.test import Test
from pylit.run import wire
from pylit.run.cluster.environment import blended
from pylit.run.cluster.messages import Plan, Setting, Ticket
from pylit.run.interrupts import Interrupts
from pylit.run.pool import Pool
from pylit.suite import lanes

_SHARE = "Every machine must see the suite at the same path, as on a shared file system."
_TICK = 0.05
_LAST_WORDS = 0.3  # seconds within which a machine that is going down takes this process too


class Host:
    def __init__(self, channel: int, discover: Callable[[Request], list[Test]]) -> None:
        os.set_inheritable(channel, False)
        self._channel = channel
        self._discover = discover
        self._interrupts = Interrupts()
        self._request = Request()
        self._jobs: dict[Ticket, int] = {}
        self._pool: Pool | None = None

    def serve(self) -> None:
        decoder = wire.Decoder()
        with self._interrupts:
            try:
                while True:
                    while not self._has_news(_TICK * 4):
                        self._check_signals()
                    if not (data := os.read(self._channel, 1 << 16)):
                        return
                    for question in decoder.feed(data):
                        wire.send(self._channel, self._answer(question))
            except (Stopped, ConnectionError):
                return
            finally:
                if self._pool:
                    self._pool.close()

    def _answer(self, question: Plan | Setting | Ticket) -> Any:
        try:
            if isinstance(question, Ticket):
                return self._run(question)
            if isinstance(question, Plan):
                return self._load(question)
            with self._abandonable():
                return lanes.toolchain(*question, self._request.extra_path)
        except PylitError as error:
            return error
        except OSError as error:
            return PylitError(error.strerror or str(error), error.filename and str(error.filename), hint=_SHARE)

    def _load(self, plan: Plan) -> str:
        self._request = plan.request
        with self._abandonable():
            try:
                _stand_in_for_caller(plan)
                tests = self._discover(plan.request)
            except OSError as error:
                raise PylitError(f"cannot see the suite: {error.filename}: {error.strerror}", hint=_SHARE) from None
            except PylitError as error:
                problem = PylitError(error.cause, error.file, error.line)
                raise PylitError(f"cannot see the suite as this machine does: {problem}", hint=_SHARE) from None
        self._jobs = {Ticket.of(test): job for job, test in enumerate(tests)}
        for ticket, (xfail, unsupported) in plan.expectations.items():
            if (job := self._jobs.get(ticket)) is not None:
                tests[job] = tests[job]._replace(xfail=xfail, unsupported=unsupported)
        self._pool = Pool(tests, 1, plan.request.options)
        return self._pool.scratch

    def _run(self, ticket: Ticket) -> Outcome:
        if self._pool is None or ticket not in self._jobs:
            raise PylitError(f"cannot see the test {ticket.path}{ticket.case} of {ticket.exec_root}", hint=_SHARE)
        self._pool.submit([self._jobs[ticket]])
        while not (finished := self._pool.poll(_TICK)):
            self._check_wanted()
        ((_, outcome),) = finished
        if _was_killed(outcome):
            # A batch system that ends a job signals its processes one by one. That is no verdict on the test.
            time.sleep(_LAST_WORDS)
        self._check_signals()
        return outcome

    def _has_news(self, seconds: float = 0) -> bool:
        return bool(select.select([self._channel], [], [], seconds)[0])

    def _check_signals(self) -> None:
        if self._interrupts.received:
            raise Stopped

    def _check_wanted(self) -> None:
        self._check_signals()
        if self._has_news():  # nothing is sent while an answer is awaited, so the socket has closed
            raise Stopped

    @contextmanager
    def _abandonable(self) -> Iterator[None]:
        """Around the suite's own code, which may take any time: if the socket closes, all that it started ends."""

        def on_news(*_: object) -> None:
            if self._has_news():
                if self._pool:
                    self._pool.close()
                os.killpg(os.getpid(), signal.SIGKILL)

        signal.signal(signal.SIGIO, on_news)
        fcntl.fcntl(self._channel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._channel, fcntl.F_SETFL, os.O_ASYNC)
        try:
            on_news()
            yield
        finally:
            fcntl.fcntl(self._channel, fcntl.F_SETFL, 0)


def _stand_in_for_caller(plan: Plan) -> None:
    env = blended(plan.env, os.environ)
    os.environ.clear()
    os.environ.update(env)
    os.umask(plan.umask)
    os.chdir(plan.cwd)
    sys.path += [os.path.abspath(folder) for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder]


def _was_killed(outcome: Outcome) -> bool:
    """Whether the test's worker, or a command of its last step, may have been ended from outside."""
    if not outcome.attempts:
        return True
    statuses = {command.status for step in outcome.steps[-1:] for command in step.commands if not command.timed_out}
    return any(-number in statuses or 128 + number in statuses for number in (signal.SIGTERM, signal.SIGKILL))
