"""A host: the process on a cluster's machine that loads the suite, and runs its tests one at a time.

A Dask worker starts it through `host_process.py`, and sends it requests over a socket. Each gets one answer, or a
`PylitError`:

    RunSetup      load the suite                -> the scratch directory
    ProjectLane   run the lane's `version`      -> the toolchain
    TestKey       run that test                 -> its outcome

When the socket closes, the host ends its test and exits.
"""

import fcntl
import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pylit.model.errors import PylitError, Stopped
from pylit.model.options import Request
from pylit.model.outcome import Outcome
from pylit.model.test import Test
from pylit.run import wire
from pylit.run.cluster.messages import ProjectLane, RunSetup, TestKey
from pylit.run.interrupts import Interrupts
from pylit.run.pool import Pool
from pylit.suite import lanes

_SHARED_FILES_HINT = "Every machine must see the suite at the same path, as on a shared file system."

# In seconds.
_POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = 0.2
_SHUTDOWN_WINDOW = 0.3  # a machine that is going down signals this process at most this long after the test

# Groups of environment variables that describe a machine, and so should not be copied from the user's.
_MACHINE_VARIABLES = (
    r"\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|CUDA_DEVICE_ORDER|ZE_AFFINITY_MASK",
    r"(SLURM|SLURMD|PBS|LSB|SGE|OAR|FLUX|_CONDOR)_\w+",
    r"TMPDIR|TMP|TEMP|TEMPDIR",
    r"HOSTNAME",
    r"XDG_RUNTIME_DIR",
    r"KRB5CCNAME",
)


class Host:
    def __init__(self, socket_fd: int, discover: Callable[[Request], list[Test]]) -> None:
        os.set_inheritable(socket_fd, False)
        self._socket = socket_fd
        self._discover = discover
        self._interrupts = Interrupts()
        self._request = Request()
        self._jobs: dict[TestKey, int] = {}
        self._pool: Pool | None = None

    def serve(self) -> None:
        """Answers requests until the socket closes or a signal comes."""
        decoder = wire.Decoder()
        with self._interrupts:
            try:
                while True:
                    while not self._is_readable(_IDLE_POLL_SECONDS):
                        self._stop_if_signalled()
                    data = os.read(self._socket, 1 << 16)
                    if not data:
                        return
                    for message in decoder.feed(data):
                        wire.send(self._socket, self._answer(message))
            except (Stopped, ConnectionError):
                return
            finally:
                if self._pool:
                    self._pool.close()

    def _answer(self, message: RunSetup | ProjectLane | TestKey) -> Any:
        try:
            if isinstance(message, TestKey):
                return self._run(message)
            if isinstance(message, RunSetup):
                return self._load(message)
            with self._exit_on_hang_up():
                return lanes.toolchain(*message, self._request.extra_path)
        except PylitError as error:
            return error
        except OSError as error:
            file = str(error.filename) if error.filename else None
            return PylitError(error.strerror or str(error), file, hint=_SHARED_FILES_HINT)

    def _load(self, setup: RunSetup) -> str:
        """Finds the tests as the user's pylit did, and starts a pool for them. Returns its scratch directory."""
        self._request = setup.request
        with self._exit_on_hang_up():
            try:
                _adopt_user_settings(setup)
                tests = self._discover(setup.request)
            except OSError as error:
                cause = f"cannot see the suite: {error.filename}: {error.strerror}"
                raise PylitError(cause, hint=_SHARED_FILES_HINT) from None
            except PylitError as error:
                problem = PylitError(error.cause, error.file, error.line)
                cause = f"cannot see the suite as this machine does: {problem}"
                raise PylitError(cause, hint=_SHARED_FILES_HINT) from None
        self._jobs = {TestKey.of(test): job for job, test in enumerate(tests)}
        for key, (xfail, unsupported, parts) in setup.expectations.items():
            job = self._jobs.get(key)
            if job is not None:
                tests[job] = tests[job]._replace(xfail=xfail, unsupported=unsupported, parts=parts)
        self._pool = Pool(tests, 1, setup.request.options)
        return self._pool.scratch

    def _run(self, key: TestKey) -> Outcome:
        if self._pool is None or key not in self._jobs:
            raise PylitError(f"cannot see the test {key.path}{key.case} of {key.exec_root}", hint=_SHARED_FILES_HINT)
        self._pool.submit([self._jobs[key]])
        while not (finished := self._pool.poll(_POLL_SECONDS)):
            self._stop_if_cancelled()
        ((_, outcome),) = finished
        if _may_have_been_killed(outcome):
            # A batch system such as Slurm ends a job by signalling its processes one by one. If this process is
            # signalled next, the test was not at fault: give no answer, so that it is tried again elsewhere.
            time.sleep(_SHUTDOWN_WINDOW)
        self._stop_if_signalled()
        return outcome

    def _is_readable(self, seconds: float = 0) -> bool:
        return bool(select.select([self._socket], [], [], seconds)[0])

    def _stop_if_signalled(self) -> None:
        if self._interrupts.received:
            raise Stopped

    def _stop_if_cancelled(self) -> None:
        self._stop_if_signalled()
        if self._is_readable():  # nothing is sent while an answer is awaited, so the socket has closed
            raise Stopped

    @contextmanager
    def _exit_on_hang_up(self) -> Iterator[None]:
        """Kills this process and its group if the socket closes during the block.

        The block runs the suite's own code, such as a lit.cfg, which may hang and never looks at the socket. So the
        system is asked to send SIGIO when the socket becomes readable.
        """

        def exit_if_closed(*_: object) -> None:
            if self._is_readable():
                if self._pool:
                    self._pool.close()
                os.killpg(os.getpid(), signal.SIGKILL)

        signal.signal(signal.SIGIO, exit_if_closed)
        fcntl.fcntl(self._socket, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._socket, fcntl.F_SETFL, os.O_ASYNC)
        try:
            exit_if_closed()  # the socket may have closed before the signal was asked for
            yield
        finally:
            fcntl.fcntl(self._socket, fcntl.F_SETFL, 0)


def _adopt_user_settings(setup: RunSetup) -> None:
    """Takes on the environment, umask, directory and Python path of the user's pylit."""
    env = merge_environments(setup.env, os.environ)
    os.environ.clear()
    os.environ.update(env)
    os.umask(setup.umask)
    os.chdir(setup.cwd)
    sys.path += [os.path.abspath(folder) for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder]


def merge_environments(user: Mapping[str, str], machine: Mapping[str, str]) -> dict[str, str]:
    """Returns the user's environment, with this machine's values for the variables that describe a machine.

    If the machine sets any variable of a group, the whole group comes from it. For example, its ROCR_VISIBLE_DEVICES
    also removes the user's HIP_VISIBLE_DEVICES, since the two masks together could hide every GPU.
    """
    env = dict(user)
    for group in map(re.compile, _MACHINE_VARIABLES):
        from_machine = {name: value for name, value in machine.items() if group.fullmatch(name)}
        if from_machine:
            env = {name: value for name, value in env.items() if not group.fullmatch(name)}
            env.update(from_machine)
    return env


def _may_have_been_killed(outcome: Outcome) -> bool:
    """Whether the test's worker, or a command of its last step, may have been ended from outside."""
    if not outcome.attempts:
        return True
    last_commands = outcome.steps[-1].commands if outcome.steps else ()
    statuses = {command.status for command in last_commands if not command.timed_out}
    # A process that a signal killed has minus its number as its status. A shell reports 128 plus the number.
    return any(-number in statuses or 128 + number in statuses for number in (signal.SIGTERM, signal.SIGKILL))
