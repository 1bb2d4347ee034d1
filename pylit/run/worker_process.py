"""The life of a forked worker, and the memory through which its parent sees what it is doing."""

import fcntl
import gc
import mmap
import os
import signal
import struct
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from pylit.model.errors import Stopped
from pylit.model.options import RunOptions
from pylit.model.test import Test
from pylit.run import wire
from pylit.run.worker import Worker
from pylit.run.workspace import Workspace
from pylit.system.processes import Supervisor, open_descriptors

JOB = struct.Struct("i")
_DEADLINE = struct.Struct("d")
STOP_GRACE = 1.0  # between TERM and KILL when the whole run stops


class Slot:
    """Shared by one worker and its parent.

    The worker reads its next job from the common pipe straight into this memory. So wherever it is killed, the job is
    either still in the pipe or written here, and the parent learns of each start without a message.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 16)
        self._job = memoryview(self._memory)[: JOB.size]
        JOB.pack_into(self._memory, 0, -1)

    @property
    def job(self) -> int:
        """The last one taken, or -1."""
        return int(JOB.unpack_from(self._memory)[0])

    @property
    def deadline(self) -> float:
        """When the running attempt times out, on the monotonic clock; 0 if it has no limit."""
        return float(_DEADLINE.unpack_from(self._memory, 8)[0])

    def take_job(self, jobs: int) -> bool:
        return os.readv(jobs, [self._job]) == JOB.size

    def set_limit(self, seconds: float) -> None:
        _DEADLINE.pack_into(self._memory, 8, seconds and time.monotonic() + seconds)


class Channels(NamedTuple):
    jobs: int  # to read, shared with the other workers
    results: int  # to write
    lifeline: int  # never written to: it closes when the parent stops the run, or dies
    slot: Slot


def serve(tests: Sequence[Test], options: RunOptions, workspace: Workspace, channels: Channels) -> NoReturn:
    """Runs jobs until the parent says to stop or is gone, and leaves no process behind."""
    parent, status = os.getppid(), 1
    supervisor = Supervisor(sole=True)
    try:
        try:
            _detach(channels.lifeline)
            worker = Worker(options, workspace, supervisor, channels.slot.set_limit)
            while channels.slot.take_job(channels.jobs):
                job = channels.slot.job
                wire.send(channels.results, (job, worker.run(tests[job])))
            _ignore_signals()
        except (Stopped, BrokenPipeError):
            _ignore_signals()
        if supervisor.has_children():
            supervisor.end(STOP_GRACE)
        if os.getppid() != parent:
            workspace.remove()
        status = 0
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _detach(lifeline: int) -> None:
    """Leaves the terminal's session, so that only the parent hears Ctrl-C and all that a test starts can be found."""
    os.setsid()
    gc.freeze()  # a scan of the parent's objects would copy their pages
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    for fd in open_descriptors():
        os.set_inheritable(fd, False)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGIO):
        signal.signal(number, _stop)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(lifeline, 1)
    except BlockingIOError:
        return
    raise Stopped  # it closed before it was watched


def _stop(_number: int, _frame: object) -> None:
    _ignore_signals()
    raise Stopped


def _ignore_signals() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGIO))
    signal.setitimer(signal.ITIMER_REAL, 0)
