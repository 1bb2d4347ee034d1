"""Moves bytes between the worker and a pipeline's processes, on one thread and without deadlock.

Whatever the worker waits for (input, room to write, an exit), it goes on emptying every pipe that it captures.
"""

import os
import select
import signal
from collections.abc import Callable
from time import monotonic

from pylit.model.context import Launcher

CHUNK = 1 << 16
LARGEST_PIPE = 1 << 20
_MOMENT = 0.001
_RECENT = 4096
LINGER = 1.0  # seconds for which a child that a process left behind may go on writing to its pipes
TICK = 0.05  # seconds between looks at a process whose exit no descriptor announces

# Takes what a pipe gave. It raises BrokenPipeError to have the pipe closed.
Sink = Callable[[bytes], object]


class Link:
    """A pipe whose reader is a process. `surplus` takes what that one leaves unread; `writer` is 0 for the worker."""

    __slots__ = ("deadline", "fd", "group", "surplus", "writer")

    def __init__(self, fd: int, writer: int, group: int, surplus: Sink) -> None:
        self.fd = fd
        self.writer = writer
        self.group = group
        self.surplus = surplus
        self.deadline = 0.0  # set once the writer has ended


class Pipes:
    """The descriptors of one pipeline. `close_all` must be called, whatever happens."""

    __slots__ = ("_due", "_held", "_poller", "_sinks", "launcher", "owned")

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.owned: set[int] = set()
        self._poller = select.poll()
        self._sinks: dict[int, Sink] = {}
        self._held: dict[int, Link] = {}  # by the pid of the reader
        self._due = 0.0

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self.owned.update(ends)
        return ends

    def open(self, path: str, flags: int) -> int:
        fd = os.open(path, flags, 0o666)
        self.owned.add(fd)
        return fd

    def nothing(self) -> int:
        """A descriptor that reads as empty."""
        return self.open(os.devnull, os.O_RDONLY)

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

    def watch(self, reader: int, link: Link) -> None:
        """Sees to it that neither end of a pipe waits for ever once the other has gone."""
        self._held[reader] = link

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
        if self._sinks and not self._held:
            self._pump(_MOMENT)  # most often the last pipe closes now, and a plain wait will do
        status = self.launcher.wait(pid, not (self._sinks or self._held))
        if status is None:
            status = self._pump_until_exit(pid)
        if link := self._held.pop(pid, None):
            self.drain(link.fd, link.surplus)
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
        pause = TICK if notice >= 0 else _MOMENT
        status = None
        while status is None:
            open_pipes = len(self._sinks)
            ended = self._pump(pause)
            if notice < 0:  # a pipe that closes is the best sign of an exit
                pause = _MOMENT if len(self._sinks) < open_pipes else min(pause * 1.25, TICK)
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
            self._tend_links(now)
        return other

    def _tend_links(self, now: float) -> None:
        for reader, link in list(self._held.items()):
            if self.launcher.wait(reader, False) is not None:
                del self._held[reader]
                self.drain(link.fd, link.surplus)
            elif not link.deadline:
                if link.writer and self.launcher.wait(link.writer, False) is not None:
                    link.deadline = _deadline(LINGER)
            elif now >= link.deadline and _has_writer(link.fd):
                link.deadline = now + LINGER
                self.launcher.end_strays(link.group)  # the reader would wait for as long as they live


def _has_writer(fd: int) -> bool:
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return not any(event & select.POLLHUP for _, event in poller.poll(0))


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

    __slots__ = ("_deadline", "_due", "_ended", "_fd", "_pipes", "_writer", "recent")

    def __init__(self, pipes: Pipes, fd: int, writer: int) -> None:
        self._pipes = pipes
        self._fd = fd
        self._writer = writer
        self._due = monotonic() + TICK
        self._deadline = 0.0
        self._ended = False
        self.recent = b""  # the end of what has been read, for a report

    def read(self) -> bytes:
        """The next piece, or nothing at the end: when the pipe closes, or `LINGER` after its writer has gone."""
        while not self._ended:
            late = self._is_late()
            if self._pipes.ready(self._fd, select.POLLIN, 0 if late else TICK):
                data = os.read(self._fd, LARGEST_PIPE if late else CHUNK)
                self._ended = late or not data
                self.recent = (self.recent + data[-_RECENT:])[-_RECENT:]
                return data
            self._ended = late
        return b""

    def leave(self, sink: Sink) -> None:
        """Hands whatever has not been read to the sink."""
        if not self._ended:
            self._pipes.drain(self._fd, sink)

    def _is_late(self) -> bool:
        now = monotonic()
        if self._deadline:
            return now >= self._deadline
        if now >= self._due:
            self._due = now + TICK
            if self._pipes.launcher.wait(self._writer, False) is not None:
                self._deadline = _deadline(LINGER)
        return False
