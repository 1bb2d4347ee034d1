"""The main loop of a worker that the pool has forked: take a job, run its test, and send the outcome back.

`pool.py` is the parent's side, and describes the pipes between the two. When the run stops or the parent dies, the
lifeline closes. The kernel then sends the worker SIGIO, whose handler raises `Stopped` wherever the worker is.
"""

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
from pylit.run.flat_outcome import flatten
from pylit.run.worker import Worker, Workspace
from pylit.system.processes import Supervisor, open_descriptors

STOP_GRACE = 1.0  # seconds between SIGTERM and SIGKILL when the whole run stops
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGIO)

JOB = struct.Struct("i")  # a job's number, as it is in the job pipe and at the start of a slot
_DEADLINE = struct.Struct("d")
_DEADLINE_OFFSET = 8
_NO_JOB = -1


class JobSlot:
    """Memory that one worker shares with its parent. It holds the worker's current job, and that job's deadline.

    The worker reads its next job from the job pipe straight into this memory. So whenever it is killed, the job is
    either still in the pipe or recorded here. It also saves a message to the parent for each test that starts.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _DEADLINE_OFFSET + _DEADLINE.size)
        self._job_bytes = memoryview(self._memory)[: JOB.size]
        JOB.pack_into(self._memory, 0, _NO_JOB)

    @property
    def job(self) -> int:
        """The job that the worker took last, which it may have finished; -1 before the first."""
        return int(JOB.unpack_from(self._memory)[0])

    @property
    def deadline(self) -> float:
        """The `time.monotonic()` at which the running attempt times out, or 0 if it has no limit."""
        return float(_DEADLINE.unpack_from(self._memory, _DEADLINE_OFFSET)[0])

    def take_job(self, job_pipe: int) -> bool:
        """Waits for the next job. Returns False if the pipe has closed."""
        return os.readv(job_pipe, [self._job_bytes]) == JOB.size

    def set_time_limit(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds if seconds else 0.0
        _DEADLINE.pack_into(self._memory, _DEADLINE_OFFSET, deadline)


class Channels(NamedTuple):
    """A worker's ends of what it shares with the parent."""

    job_pipe: int
    outcome_pipe: int
    lifeline: int
    slot: JobSlot


def serve(tests: Sequence[Test], options: RunOptions, workspace: Workspace, channels: Channels) -> NoReturn:
    """Runs jobs until the parent stops the run or dies. Then it ends any process that a test has left, and exits."""
    parent = os.getppid()
    supervisor = Supervisor(owns_session=True)
    slot = channels.slot
    exit_code = 1
    try:
        try:
            _detach_from_parent()
            _stop_when_closed(channels.lifeline)
            worker = Worker(options, workspace, supervisor, slot.set_time_limit)
            while slot.take_job(channels.job_pipe):
                job = slot.job
                outcome = worker.run(tests[job])
                wire.send(channels.outcome_pipe, (job, flatten(outcome)))
            _block_interruptions()
        except (Stopped, BrokenPipeError):
            _block_interruptions()
        if supervisor.has_children():
            supervisor.end(STOP_GRACE)
        if os.getppid() != parent:  # the parent has died, so it cannot do this
            workspace.remove()
        exit_code = 0
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(exit_code)  # a forked child must never return into its parent's code


def _detach_from_parent() -> None:
    """Gives up the terminal, stdin and signal handling that the worker has inherited."""
    os.setsid()  # now only the parent gets Ctrl-C, and what the tests start can be found by its session
    gc.freeze()  # if the collector scanned the parent's objects, their pages would be copied
    null = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    for fd in open_descriptors():
        os.set_inheritable(fd, False)
    signal.set_wakeup_fd(-1)
    for number in _STOP_SIGNALS:
        signal.signal(number, _on_stop_signal)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _stop_when_closed(lifeline: int) -> None:
    """Asks the kernel for SIGIO when the parent's end of the pipe closes."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(lifeline, 1)
    except BlockingIOError:
        return
    raise Stopped  # it has closed already, so no signal will come


def _on_stop_signal(_number: int, _frame: object) -> None:
    _block_interruptions()
    raise Stopped


def _block_interruptions() -> None:
    """Keeps a second signal, or the test's timer, from cutting the clean-up short."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    signal.setitimer(signal.ITIMER_REAL, 0)
