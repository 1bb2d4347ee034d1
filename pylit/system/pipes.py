"""Moves bytes between the worker and a pipeline's processes, on one thread and without deadlock.

Whatever the worker waits for (input, room to write, an exit), it goes on emptying every pipe that it captures.
"""

import os
import select
import signal
from collections.abc import Callable
from time import monotonic

from pylit.model.protocols import Launcher

CHUNK = 1 << 16
LARGEST_PIPE = 1 << 20
TICK = 0.05  # seconds between looks at a process whose exit no descriptor announces

# Takes what a pipe gave. It raises BrokenPipeError to have the pipe closed.
Sink = Callable[[bytes], object]


class Pipes:
    """The descriptors of one pipeline. `close_all` must be called, whatever happens."""

    __slots__ = ("_due", "_held", "_poller", "_sinks", "launcher", "owned")

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.owned: set[int] = set()
        self._poller = select.poll()
        self._sinks: dict[int, Sink] = {}
        self._held: dict[int, tuple[int, Sink]] = {}  # by the pid of the reader
        self._due = 0.0

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self.owned.update(ends)
        return ends

    def open(self, path: str, flags: int) -> int:
        fd = os.open(path, flags, 0o666)
        self.owned.add(fd)
        return fd

    def close(self, fd: int) -> None:
        """Closes a descriptor if it is one of these, and still open."""
        if fd in self.owned:
            self.owned.remove(fd)
            os.close(fd)

    def close_all(self) -> None:
        while self.owned:
            os.close(self.owned.pop())

    def capture(self, sink: Sink) -> int:
        """The writing end of a new pipe that empties into the sink."""
        reading, writing = self.pipe()
        self.drain(reading, sink)
        return writing

    def drain(self, fd: int, sink: Sink) -> None:
        self._sinks[fd] = sink
        self._poller.register(fd, select.POLLIN)

    def drain_after(self, reader: int, fd: int, sink: Sink) -> None:
        """Drains a pipe once the process that reads it has ended."""
        self._held[reader] = fd, sink

    def ready(self, fd: int, event: int, seconds: float) -> bool:
        """Waits for one round of events, and says whether that descriptor had one."""
        self._poller.register(fd, event)
        try:
            return self._pump(seconds)
        finally:
            self._poller.unregister(fd)

    def write(self, fd: int, data: bytes) -> None:
        """Writes everything to a pipe that does not block."""
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(fd, rest) :]
            except BlockingIOError:
                self.ready(fd, select.POLLOUT, TICK)

    def wait(self, pid: int) -> int:
        """The process's exit code, or minus its signal."""
        status = self.launcher.wait(pid, not (self._sinks or self._held))
        if status is None:
            status = self._pump_until_exit(pid)
        if pid in self._held:
            self.drain(*self._held.pop(pid))
        return status

    def finish(self, linger: float) -> None:
        """Takes what is left in the pipes. A child that was left behind gets `linger` seconds to let go of them."""
        if self._sinks:
            self._pump(0, LARGEST_PIPE)
        if self._sinks:
            deadline = _deadline(linger)
            while self._sinks and (left := deadline - monotonic()) > 0:
                self._pump(left)

    def _pump_until_exit(self, pid: int) -> int:
        notice = self._exit_notice(pid)
        pause = TICK if notice >= 0 else 0.001
        status = None
        while status is None:
            open_pipes = len(self._sinks)
            ended = self._pump(pause)
            if notice < 0:  # a pipe that closes is the best sign of an exit
                pause = 0.001 if len(self._sinks) < open_pipes else min(pause * 1.25, TICK)
            status = self.launcher.wait(pid, ended or not (self._sinks or self._held))
        if notice >= 0:
            self._poller.unregister(notice)
            self.close(notice)
        return status

    def _exit_notice(self, pid: int) -> int:
        """A polled descriptor that is readable once the process has ended, or -1 where the system has none."""
        try:
            notice = os.pidfd_open(pid)
        except (AttributeError, OSError):
            return -1
        self.owned.add(notice)
        self._poller.register(notice, select.POLLIN)
        return notice

    def _pump(self, seconds: float, size: int = CHUNK) -> bool:
        """Serves the sinks for one round. True if a descriptor that has no sink is ready."""
        other = False
        for fd, event in self._poller.poll(seconds * 1000):
            sink = self._sinks.get(fd)
            if sink is None:
                other = True
            elif event == select.POLLHUP or not _deliver(os.read(fd, size), sink):
                self._poller.unregister(fd)
                del self._sinks[fd]
                self.close(fd)
        if self._held and (now := monotonic()) >= self._due:
            self._due = now + TICK / 2
            for reader in [pid for pid in self._held if self.launcher.wait(pid, False) is not None]:
                self.drain(*self._held.pop(reader))
        return other


def _deadline(linger: float) -> float:
    """When to stop waiting for a child that was left behind: well before that could make the test time out."""
    left = signal.getitimer(signal.ITIMER_REAL)[0]
    return monotonic() + (min(linger, left / 5) if left else linger)


def _deliver(data: bytes, sink: Sink) -> bool:
    """Whether the pipe should stay open."""
    if data:
        try:
            sink(data)
        except BrokenPipeError:
            return False
    return bool(data)


class Inlet:
    """A pipe from a process that the worker itself reads."""

    __slots__ = ("_deadline", "_due", "_fd", "_linger", "_pipes", "_writer", "ended")

    def __init__(self, pipes: Pipes, fd: int, writer: int, linger: float) -> None:
        self._pipes = pipes
        self._fd = fd
        self._writer = writer
        self._linger = linger
        self._due = monotonic() + TICK
        self._deadline = 0.0
        self.ended = False

    def read(self) -> bytes:
        """The next piece, or nothing at the end: when the pipe closes, or `linger` after its writer has gone."""
        while not self.ended:
            late = self._is_late()
            if self._pipes.ready(self._fd, select.POLLIN, 0 if late else TICK):
                data = os.read(self._fd, LARGEST_PIPE if late else CHUNK)
                self.ended = late or not data
                return data
            self.ended = late
        return b""

    def _is_late(self) -> bool:
        now = monotonic()
        if self._deadline:
            return now >= self._deadline
        if now >= self._due:
            self._due = now + TICK
            if self._pipes.launcher.wait(self._writer, False) is not None:
                self._deadline = _deadline(self._linger)
        return False
